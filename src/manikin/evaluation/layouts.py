"""A real person's map, pose and caption on Human-MoE's canvas, and how well a picture follows them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from manikin.core.errors import InputError
from manikin.core.parsing import Label
from manikin.core.phrase import Phrase
from manikin.core.pose import Pose
from manikin.core.window import Window, mask_box
from manikin.data.portraits import Portrait
from manikin.evaluation.judges import Judges
from manikin.evaluation.metrics import Scores, pose_distance, semantic_intersection
from manikin.humanmoe.guide import draw_guide
from manikin.humanmoe.windows import CLASSES
from manikin.jobs.drawing import coloured, draw
from manikin.jobs.generate import SIZE, Plan, plan, staged
from manikin.jobs.manikin import Manikin

ABLATIONS: dict[str, dict[str, Any]] = {
    "all": {},
    **{f"without_{'_'.join(names)}": {"omit": names} for names in (("pose",), ("text",), ("text", "pose"))},
    **{
        f"joint_{joint}_text_{text}": {"options": {"joint": joint, "text": text}}
        for joint, text in ((1, 0), (3, 0), (5, 0), (7, 0), (3, 1), (3, 3), (3, 5), (3, 7))
    },
}
"""The rows of the supplement's Tables A and B, as changes to a brief."""


def drawn(manikin: Manikin, planned: Plan, experts: bool | None, **changes: Any) -> np.ndarray:
    """With `experts` None, the guide alone."""
    brief = replace(planned.brief, **changes)
    if experts is None:
        image = coloured(draw_guide(brief.layout), brief.layout, planned.cloths, brief.seed)
    else:
        image = draw(manikin.humanmoe, brief, planned.cloths, list(CLASSES) * experts, None)
    return np.asarray(staged(planned, image, Image.new("RGB", SIZE, "white"), {}).image)


def prompt_of(phrases: list[Phrase]) -> str:
    people = [phrase.words for phrase in phrases if phrase.label == Label.FACE]
    return ", ".join(
        [
            *(f"a {words}" for words in people),
            *(str(p) for p in phrases if p.label not in (Label.FACE, Label.BACKGROUND)),
        ]
    )


@dataclass(frozen=True, eq=False)
class Given:
    image: np.ndarray
    """The real person, on white."""
    labels: np.ndarray
    pose: Pose
    phrases: list[Phrase]
    prompt: str

    @staticmethod
    def of(portrait: Portrait, caption: str = "") -> "Given":
        box = mask_box(portrait.layout.labels > 0)
        half = np.array(SIZE) / 2 * (np.ptp(box, axis=0) / SIZE).max() / 0.93
        window = Window(box.mean(0) + np.stack([-half, half]), SIZE)
        layout, phrases = portrait.layout.seen_through(window), portrait.phrases
        return Given(
            window.cut(portrait.image, 255), layout.labels, layout.pose, phrases, caption or prompt_of(phrases)
        )

    def planned(self, manikin: Manikin, seed: int) -> Plan:
        guided = manikin.humanmoe.guided
        return plan(self.prompt, self.pose, self.labels, SIZE, None, seed, {}, guided, manikin.reader, manikin.lifter)

    def followed(self, picture: np.ndarray, manikin: Manikin) -> Scores:
        """As Manikin's own perception reads the picture. One in which it finds nobody has lost every joint."""
        try:
            reading = manikin.read(Image.fromarray(picture))
        except InputError:
            return {"manikin_semantic_intersection": 0, "manikin_lost_joints": 1}
        scores = pose_distance(self.pose, reading.pose) | {
            "semantic_intersection": semantic_intersection(self.labels, reading.parsing)
        }
        return {f"manikin_{name}": value for name, value in scores.items()}

    def scores(self, picture: np.ndarray, manikin: Manikin, judges: Judges) -> Scores:
        return (
            judges.likeness(picture, self.image)
            | judges.text_match(picture, self.prompt)
            | self.followed(picture, manikin)
        )
