"""The front door."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from manikin.body.lifter import Lifter
from manikin.body.person import Person
from manikin.body.postures import POSTURES, Posture
from manikin.body.solver import scale_of
from manikin.core.devices import one_blas_thread, pick_device
from manikin.core.errors import InputError, NoPersonError
from manikin.core.pose import FEWEST_JOINTS, Pose, Size, several_in
from manikin.core.reading import Reading
from manikin.core.roles import CLASSES
from manikin.core.weights import find_weights
from manikin.formats.keypoints import read_pose
from manikin.formats.parsing_maps import Scheme, read_mask, read_parsing
from manikin.formats.pictures import PhotoLike, flattened, opened, read_photo
from manikin.formats.skeleton import is_skeleton, read_skeleton
from manikin.humanmoe.config import Component
from manikin.humanmoe.inpainter import Inpainter
from manikin.humanmoe.pipeline import HumanMoE
from manikin.jobs.background import make_background
from manikin.jobs.checks import (
    Framing,
    check_edit,
    check_mix,
    check_photos,
    checked_experts,
    checked_sampling,
    checked_seed,
    checked_staging,
    parse_size,
)
from manikin.jobs.editing import regions
from manikin.jobs.editing.component import by_component
from manikin.jobs.editing.editor import Editor
from manikin.jobs.editing.semantic import by_parsing
from manikin.jobs.editing.text import by_text
from manikin.jobs.generate import canvas_for, generate, plan
from manikin.jobs.mix import in_own_photo, outfit, remarked
from manikin.jobs.names import is_name
from manikin.jobs.prompts import read_prompt
from manikin.jobs.repose import repose
from manikin.jobs.result import Result
from manikin.perception.network import PerceptionNet
from manikin.perception.reader import Reader
from manikin.umfuse.config import Method
from manikin.umfuse.model import MixMatch, UMFuse

Photos = PhotoLike | Sequence[PhotoLike]
PoseLike = PhotoLike | Pose | Posture
_load_inpainter = lru_cache(1)(Inpainter)


def _recorded(result: Result, **options: object) -> Result:
    """With the given options among its parameters. A file is only said to be there, since paths are private."""

    def plain(value: object) -> bool:
        return isinstance(value, int | float) or (isinstance(value, str) and is_name(value) and "/" not in value)

    given = {name: value if plain(value) else "(a file)" for name, value in options.items() if value is not None}
    return replace(result, parameters=result.parameters | given)


@dataclass(frozen=True, eq=False)
class Manikin:
    """Load once, capture each person once, then ask for as many poses as you like.

    Example:
        >>> m = Manikin.from_pretrained()
        >>> person = m.capture(["front.jpg", "back.jpg"])
        >>> m.repose(person, "walk").save("walk.png")
    """

    reader: Reader
    lifter: Lifter
    umfuse: UMFuse
    mixer: MixMatch
    humanmoe: HumanMoE

    @classmethod
    def from_pretrained(cls, weights: str | Path | None = None, *, device: str = "auto") -> "Manikin":
        """Load the shipped weights, or those of a folder or a Hugging Face repository."""
        place, folder = pick_device(device), find_weights(weights)
        umfuse, mixer = UMFuse.load(folder).to(place), MixMatch.load(folder).to(place)
        return cls(
            Reader(PerceptionNet.load(folder), place), Lifter.load(folder), umfuse, mixer, HumanMoE(folder, place)
        )

    def save_pretrained(self, folder: str | Path) -> None:
        for model in (self.reader.network, self.lifter, self.umfuse, self.mixer, *self.humanmoe.models()):
            model.save(Path(folder))

    def read(self, photo: PhotoLike, *, which: int = 1) -> Reading:
        """The parsing, joints and surface coordinates of a person in a photo: the largest, or the `which`-th."""
        return self.reader.read(read_photo(photo), which)

    def capture(self, photos: Photos, *, which: int = 1) -> Person:
        """Read photos of one person in one outfit, and fit a dressed figure to them all."""
        photos = [photos] if isinstance(photos, str | Path | Image.Image) else list(photos)
        check_photos(len(photos))
        with one_blas_thread():
            return Person.capture([self.read(photo, which=which) for photo in photos], self.lifter)

    def repose(
        self,
        person: Person | Photos,
        pose: PoseLike,
        *,
        size: str | Size | None = None,
        framing: Framing | None = None,
        background: PhotoLike | None = None,
        method: Method = "umfuse",
        which: int = 1,
    ) -> Result:
        """The person in a new pose.

        Args:
            person: a captured person, or their photos.
            pose: a built-in name, a keypoint JSON file, a photo of anyone, or a `Pose`.
            size: `"512x768"` or (width, height). By default the pose's canvas, else the first photo's.
            framing: `full` or `upper`. By default the pose's own, else `full`.
            background: a colour, a picture, `keep` or `transparent`. By default the first photo's if that
                is a wall or sweep, else white.
            method: `umfuse`, or `geometric` to leave the networks out, which is quicker and plainer.
            which: in photos of several people, 1 for the largest, 2 for the next, and so on.
        """
        size, model = checked_staging(size, framing, method), self.umfuse if method == "umfuse" else None
        person = self._captured(person, which)
        with one_blas_thread():
            return repose(
                person, self.load_pose(pose, person), self.lifter, model, self.humanmoe, size, framing, background
            )

    def mix(
        self,
        person: Person | Photos,
        *,
        top: Person | Photos | None = None,
        bottom: Person | Photos | None = None,
        dress: Person | Photos | None = None,
        outer: Person | Photos | None = None,
        shoes: Person | Photos | None = None,
        pose: PoseLike | None = None,
        size: str | Size | None = None,
        framing: Framing | None = None,
        background: PhotoLike | None = None,
        method: Method = "umfuse",
        which: int = 1,
    ) -> Result:
        """The person in garments that others wear, each given as a photo or a captured person.

        Without a `pose` this is a try-on: the result is the person's first photo, changed only where the
        garments are. With one, the other options are as for `repose`.
        """
        given = zip(CLASSES, (top, bottom, dress, outer, shoes), strict=True)
        photos = {kind: donor for kind, donor in given if donor is not None}
        check_mix(photos, pose is not None, size, framing, background)
        size, model = checked_staging(size, framing, method), self.mixer if method == "umfuse" else None
        person, donors = self._captured(person, which), {kind: self._captured(donor) for kind, donor in photos.items()}
        with one_blas_thread():
            dressed = outfit(person, donors)
            if pose is None:
                result = in_own_photo(dressed, model)
            else:
                result = repose(
                    dressed.person,
                    self.load_pose(pose, person),
                    self.lifter,
                    model,
                    self.humanmoe,
                    size,
                    framing,
                    background,
                )
        return remarked(result, dressed)

    def generate(
        self,
        prompt: str = "",
        *,
        pose: PoseLike | None = None,
        parsing: PhotoLike | np.ndarray | None = None,
        labels: Scheme = "manikin",
        seed: int | None = None,
        experts: str | Sequence[str] = "all",
        steps: int | None = None,
        guidance: float | None = None,
        text_guidance: float | None = None,
        size: str | Size | None = None,
        framing: Framing | None = None,
        background: PhotoLike | None = None,
        inpainter: str | Path | None = None,
    ) -> Result:
        """A person who does not exist.

        Args:
            prompt: who they are and what they wear. `Result.notes` names any word that had no effect.
            pose: as for `repose`. By default the prompt's, or an easy one.
            parsing: a map of the 24 classes, which then sets every shape. By default one is built from the prompt.
            labels: the map's classes, if they are `atr` or `lip`.
            seed: the same seed repeats a picture. By default a new one, which `Result.parameters` holds.
            experts: `all`, `none`, or some of `face`, `hands`, `upper` and `lower`.
            steps: of DDIM. This and the two guidance scales default to the weights' own.
            guidance: the scale of all conditions together; 1 is none.
            text_guidance: the scale of the text alone; 0 is none.
            size: by default the pose's canvas, else the map's, else 256x512.
            framing: as for `repose`.
            background: a colour, a picture or `transparent`. By default white.
            inpainter: a diffusers inpainting pipeline to repair the seams with: a folder or a hub repository.
        """
        size, seed, chosen = checked_staging(size, framing), checked_seed(seed), checked_experts(experts)
        options, moe = checked_sampling(steps, guidance, text_guidance), self.humanmoe
        classes = None if parsing is None else read_parsing(parsing, labels)
        target = None if pose is None else self.load_pose(pose, canvas_for(None, classes))
        size = size or parse_size(canvas_for(target, classes))
        ground = make_background(background, None, size)
        with one_blas_thread():
            planned = plan(prompt, target, classes, size, framing, seed, options, moe.guided, self.reader, self.lifter)
            result = generate(moe, planned, chosen, self._inpainter(inpainter), ground)
        sampling = {"steps": steps, "guidance": guidance, "text_guidance": text_guidance, "inpainter": inpainter}
        return _recorded(result, pose=pose, parsing=parsing, framing=framing, background=background, **sampling)

    def edit(
        self,
        photo: PhotoLike,
        *,
        region: str | None = None,
        mask: PhotoLike | None = None,
        parsing: PhotoLike | np.ndarray | None = None,
        component: Component | None = None,
        prompt: str = "",
        labels: Scheme = "manikin",
        seed: int | None = None,
        steps: int | None = None,
        guidance: float | None = None,
        text_guidance: float | None = None,
        inpainter: str | Path | None = None,
        which: int = 1,
    ) -> Result:
        """The photo with one thing changed, and every other pixel as it was. Give one of the first four options.

        Args:
            region: a class such as `top`, `hair` or `skin`, whose colour, pattern or material the prompt gives.
            mask: the same for the white part of a picture. Nothing outside it changes.
            parsing: the map that `read` gives, repainted. Only what differs is drawn.
            component: `face`, `hands`, `upper` or `lower`, which its expert draws anew within the same outline.
            prompt: such as `red` or `blue striped`. With a map, it describes the classes that are new.
            inpainter: a diffusers inpainting pipeline, in place of the shipped model.

        The other options are as for `generate`.
        """
        check_edit(prompt, region=region, mask=mask, parsing=parsing, component=component)
        seed, options, wish = checked_seed(seed), checked_sampling(steps, guidance, text_guidance), read_prompt(prompt)
        source = read_photo(photo)
        limit = None if mask is None else read_mask(mask, source.size)
        repainted = None if parsing is None else read_parsing(parsing, labels, source.size)
        with one_blas_thread():
            reading = self.reader.read(source, which)
            scale = scale_of(reading.pose, self.lifter)
            editor = Editor(self.humanmoe, self._inpainter(inpainter), reading, scale, prompt, wish, seed, options)
            if component:
                result = by_component(editor, component)
            elif repainted is not None:
                result = by_parsing(editor, repainted)
            elif limit is not None:
                result = by_text(editor, regions.masked(limit, wish, reading.parsing, source.name), limit)
            else:
                result = by_text(editor, regions.named(str(region), reading.parsing, source.name), None)
            if inpainter is not None:
                editor.check_dressed(self.read(result.image, which=which))
        sampling = {"steps": steps, "guidance": guidance, "text_guidance": text_guidance, "inpainter": inpainter}
        return _recorded(result, region=region, mask=mask, parsing=parsing, component=component, **sampling)

    def _inpainter(self, source: str | Path | None) -> Inpainter | None:
        return None if source is None else _load_inpainter(str(source), self.reader.device)

    def _captured(self, person: Person | Photos, which: int = 1) -> Person:
        return person if isinstance(person, Person) else self.capture(person, which=which)

    def load_pose(self, pose: PoseLike, person: Person | Size) -> Posture | Pose:
        """Look up or read a pose once, for many people. `person`, or a size, scales a file that has no units."""
        if isinstance(pose, Pose) and not pose.extent:
            raise InputError(f"The pose is empty. It needs at least {FEWEST_JOINTS} joints, in different places.")
        if isinstance(pose, Pose | Posture):
            return pose
        if isinstance(pose, str) and pose in POSTURES:
            return POSTURES[pose]
        if isinstance(pose, str | Path):
            if not Path(pose).exists():
                raise InputError(f"The pose {str(pose)!r} is neither a file nor one of: {', '.join(POSTURES)}.")
            if Path(pose).suffix.lower() == ".json":
                return read_pose(Path(pose), person.photos[0].size if isinstance(person, Person) else person)
        with opened(pose) as (image, name):
            on_black = np.asarray(flattened(image, "black"))
        if not is_skeleton(on_black):
            reading = self.read(pose)
            return replace(reading.pose, notes=(several_in(name),) * bool(reading.notes))
        if not (drawn := read_skeleton(on_black, name)).extent:
            raise NoPersonError(f"No person found in {name}. A skeleton picture needs OpenPose's coloured joints.")
        return drawn
