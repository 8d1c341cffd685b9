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
from manikin.core.roles import CLASSES
from manikin.core.weights import find_weights
from manikin.formats.keypoints import read_pose
from manikin.formats.pictures import PhotoLike, read_photo
from manikin.jobs.mix import check_mix, in_own_photo, outfit, remarked
from manikin.jobs.repose import repose
from manikin.jobs.result import Result
from manikin.jobs.staging import Framing, parse_size
from manikin.perception.network import PerceptionNet
from manikin.perception.reader import Reader
from manikin.umfuse.config import Method
from manikin.umfuse.model import MixMatch, UMFuse

Photos = PhotoLike | Sequence[PhotoLike]
PoseLike = PhotoLike | Pose | Posture
MAX_PHOTOS = 32


def _checked(size: str | Size | None, framing: Framing | None, method: Method) -> Size | None:
    if framing not in (None, *get_args(Framing)):
        raise InputError(f"There is no framing {framing!r}. Choose full or upper.")
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. Choose umfuse or geometric.")
    return None if size is None else parse_size(size)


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

    @classmethod
    def from_pretrained(cls, weights: str | Path | None = None, *, device: str = "auto") -> "Manikin":
        """Load the shipped weights, or those of a folder or a Hugging Face repository."""
        place, folder = pick_device(device), find_weights(weights)
        umfuse, mixer = UMFuse.load(folder).to(place), MixMatch.load(folder).to(place)
        return cls(Reader(PerceptionNet.load(folder), place), Lifter.load(folder), umfuse, mixer)

    def save_pretrained(self, folder: str | Path) -> None:
        for model in (self.reader.network, self.lifter, self.umfuse, self.mixer):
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
        method: Method = "umfuse",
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
        """
        size, model = _checked(size, framing, method), self.umfuse if method == "umfuse" else None
        person = self._captured(person)
        with one_blas_thread():
            return repose(person, self.load_pose(pose, person), self.lifter, model, size, framing, background)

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
    ) -> Result:
        """The person in garments that others wear, each given as a photo or a captured person.

        Without a `pose` this is a try-on: the result is the person's first photo, changed only where the
        garments are. With one, the other options are as for `repose`.
        """
        given = zip(CLASSES, (top, bottom, dress, outer, shoes), strict=True)
        photos = {kind: donor for kind, donor in given if donor is not None}
        check_mix(photos, pose is not None, size, framing, background)
        size, model = _checked(size, framing, method), self.mixer if method == "umfuse" else None
        person, donors = self._captured(person), {kind: self._captured(donor) for kind, donor in photos.items()}
        with one_blas_thread():
            dressed = outfit(person, donors)
            if pose is None:
                result = in_own_photo(dressed, model)
            else:
                result = repose(
                    dressed.person, self.load_pose(pose, person), self.lifter, model, size, framing, background
                )
        return remarked(result, dressed)

    def _captured(self, person: Person | Photos) -> Person:
        return person if isinstance(person, Person) else self.capture(person)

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
