"""A real person's map, pose and caption on Human-MoE's canvas, and how well a picture follows them."""

from dataclasses import dataclass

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
from manikin.jobs.generate import SIZE
from manikin.jobs.manikin import Manikin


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
