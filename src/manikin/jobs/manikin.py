"""The front door."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from PIL import Image

from manikin.body.lifter import Lifter
from manikin.body.person import Person
from manikin.body.postures import POSTURES, Posture
from manikin.core.devices import one_blas_thread, pick_device
from manikin.core.errors import InputError
from manikin.core.pose import FEWEST_JOINTS, Pose, Size
from manikin.core.reading import Reading
from manikin.core.weights import find_weights
from manikin.formats.keypoints import read_pose
from manikin.formats.pictures import PhotoLike, read_photo
from manikin.jobs.repose import repose
from manikin.jobs.result import Result
from manikin.jobs.staging import Framing, parse_size
from manikin.perception.network import PerceptionNet
from manikin.perception.reader import Reader

Photos = PhotoLike | Sequence[PhotoLike]
PoseLike = PhotoLike | Pose | Posture
MAX_PHOTOS = 32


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

    @classmethod
    def from_pretrained(cls, weights: str | Path | None = None, *, device: str = "auto") -> "Manikin":
        """Load the shipped weights, or those of a folder or a Hugging Face repository."""
        place, folder = pick_device(device), find_weights(weights)
        return cls(Reader(PerceptionNet.load(folder), place), Lifter.load(folder))

    def save_pretrained(self, folder: str | Path) -> None:
        for model in (self.reader.network, self.lifter):
            model.save(Path(folder))

    def read(self, photo: PhotoLike) -> Reading:
        """The parsing, joints and surface coordinates of the largest person in a photo."""
        return self.reader.read(read_photo(photo))

    def capture(self, photos: Photos) -> Person:
        """Read photos of one person in one outfit, and fit a dressed figure to them all."""
        photos = [photos] if isinstance(photos, str | Path | Image.Image) else list(photos)
        if not 1 <= len(photos) <= MAX_PHOTOS:
            raise InputError(f"Give from 1 to {MAX_PHOTOS} photos of the person, not {len(photos)}.")
        with one_blas_thread():
            return Person.capture([self.read(photo) for photo in photos], self.lifter)

    def repose(
        self,
        person: Person | Photos,
        pose: PoseLike,
        *,
        size: str | Size | None = None,
        framing: Framing | None = None,
        background: PhotoLike | None = None,
    ) -> Result:
        """The person in a new pose.

        Args:
            person: a captured person, or their photos.
            pose: a built-in name, a keypoint JSON file, a photo of anyone, or a `Pose`.
            size: `"512x768"` or (width, height). By default the pose's canvas, else the first photo's.
            framing: `full` or `upper`. By default the pose's own, else `full`.
            background: a colour, a picture, `keep` or `transparent`. By default the first photo's if that
                is a wall or sweep, else white.
        """
        if framing not in (None, *get_args(Framing)):
            raise InputError(f"There is no framing {framing!r}. Choose full or upper.")
        size = None if size is None else parse_size(size)
        person = person if isinstance(person, Person) else self.capture(person)
        with one_blas_thread():
            return repose(person, self.load_pose(pose, person), self.lifter, size, framing, background)

    def load_pose(self, pose: PoseLike, person: Person) -> Posture | Pose:
        """Look up or read a pose once, for use with many people. `person` sizes a file that has no units."""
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
                return read_pose(Path(pose), person.photos[0].size)
        return self.read(pose).pose
