"""Nodes for ComfyUI. Pictures are (B, H, W, 3) from 0 to 1, and masks (B, H, W)."""

from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from manikin.body.postures import POSTURES
from manikin.core.errors import InputError
from manikin.core.parsing import PALETTE, Label
from manikin.core.pose import Pose, Size
from manikin.core.roles import CLASSES
from manikin.formats.keypoints import parse_pose, pose_frame
from manikin.humanmoe.config import Component
from manikin.jobs.generate import SIZE

if TYPE_CHECKING:
    from manikin import Manikin, Person, Result

_IMAGE, _KEYPOINTS, _PERSON = ("IMAGE",), ("POSE_KEYPOINT",), ("MANIKIN_PERSON",)
_SEED = ("INT", {"default": 0, "min": 0, "max": 2**64 - 1, "control_after_generate": True})
_SIDE = ("INT", {"default": 0, "min": 0, "max": 16000, "tooltip": "0 leaves it to the pose or the photo"})
_SCALE = ("FLOAT", {"default": -1.0, "min": -1.0, "max": 30.0, "step": 0.1, "tooltip": "below 0: the weights' own"})
_STAGING = {"width": _SIDE, "height": _SIDE, "background": ("STRING", {"default": "", "tooltip": "a colour, or keep"})}


@cache
def _manikin() -> "Manikin":
    from manikin import Manikin

    return Manikin.from_pretrained()


def _pictures(batch: Tensor) -> list[Image.Image]:
    return [Image.fromarray(each) for each in (255 * batch + 0.5).clamp(0, 255).byte().cpu().numpy()]


def _only(batch: Tensor | None, name: str) -> Image.Image | None:
    if batch is not None and len(batch) != 1:
        raise InputError(f"The {name} is a batch of {len(batch)}. Give one picture.")
    return None if batch is None else _pictures(batch)[0]


def _batch(pictures: list[Any]) -> Tensor:
    if len({np.shape(picture) for picture in pictures}) > 1:
        raise InputError("The poses have canvases of different sizes. Set a width and a height.")
    return torch.from_numpy(np.stack(pictures)) / 255


def _poses(name: str, keypoints: list[dict] | None, size: Size) -> list[Pose] | list[str | None]:
    """One for each frame of the keypoints. Without any, the named one."""
    if keypoints is None:
        return [name if name in POSTURES else None]
    frames = keypoints if isinstance(keypoints, list) and keypoints else [keypoints]
    return [parse_pose(frame, size, "the pose keypoints") for frame in frames]


def _staging(width: int, height: int, background: str) -> dict[str, Any]:
    if bool(width) != bool(height):
        raise InputError("Set both the width and the height, or leave both at 0.")
    return {"size": (width, height) if width else None, "background": background.strip() or None}


def _outputs(results: list["Result"], second: list[Any], masks: list[np.ndarray]) -> tuple[Tensor, Tensor, Tensor, str]:
    notes = "\n".join(dict.fromkeys(note for result in results for note in result.notes))
    return (
        _batch([result.image.convert("RGB") for result in results]),
        _batch([np.uint8(255) * mask for mask in masks]),
        _batch(second),
        notes,
    )


class _Node:
    CATEGORY, FUNCTION = "Manikin", "run"
    RETURN_TYPES: ClassVar[tuple[str, ...]] = ("IMAGE", "MASK", "IMAGE", "STRING")
    required: ClassVar[dict[str, tuple]]
    optional: ClassVar[dict[str, tuple]] = {}

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, dict[str, tuple]]:
        return {"required": cls.required, "optional": cls.optional}


class Read(_Node):
    DESCRIPTION = "Each picture's joints, its parsing map, and a mask for each class."
    RETURN_TYPES = ("POSE_KEYPOINT", "IMAGE", *["MASK"] * len(Label))
    RETURN_NAMES = ("pose_keypoint", "parsing", *(label.name.lower() for label in Label))
    required: ClassVar = {"image": _IMAGE}

    def run(self, image: Tensor) -> tuple:
        readings = [_manikin().read(picture) for picture in _pictures(image)]
        labels = np.stack([reading.parsing for reading in readings])
        masks = (torch.from_numpy(labels == label).float() for label in Label)
        return [pose_frame(reading.pose) for reading in readings], _batch(list(PALETTE[labels])), *masks


class Capture(_Node):
    DESCRIPTION = "Fit a figure to a batch of views of one person in one outfit."
    RETURN_TYPES, RETURN_NAMES = _PERSON, ("person",)
    required: ClassVar = {"images": _IMAGE}

    def run(self, images: Tensor) -> tuple["Person"]:
        return (_manikin().capture(_pictures(images)),)


class Repose(_Node):
    DESCRIPTION = "The person in a built-in pose, or in each frame of the keypoints."
    RETURN_NAMES = ("image", "person", "retrieval_map", "notes")
    required: ClassVar = {"person": _PERSON, "pose": (list(POSTURES),), **_STAGING}
    optional: ClassVar = {"pose_keypoint": _KEYPOINTS}

    def run(
        self,
        person: "Person",
        pose: str,
        pose_keypoint: list[dict] | None = None,
        width: int = 0,
        height: int = 0,
        background: str = "",
    ) -> tuple:
        poses, staging = _poses(pose, pose_keypoint, person.photos[0].size), _staging(width, height, background)
        results = [_manikin().repose(person, each or pose, **staging) for each in poses]
        return _outputs(
            results, [result.explanation for result in results], [result.sources >= -1 for result in results]
        )


class Mix(_Node):
    DESCRIPTION = "The person in others' garments. With no pose, all else in their photo stays."
    RETURN_NAMES = Repose.RETURN_NAMES
    required: ClassVar = {"person": _PERSON, "pose": (["none", *POSTURES],), **_STAGING}
    optional: ClassVar = {**dict.fromkeys(CLASSES, _IMAGE), "pose_keypoint": _KEYPOINTS}

    def run(
        self,
        person: "Person",
        pose: str = "none",
        pose_keypoint: list[dict] | None = None,
        width: int = 0,
        height: int = 0,
        background: str = "",
        **garments: Tensor | None,
    ) -> tuple:
        donors: dict[str, Any] = {
            kind: _manikin().capture(_pictures(views)) for kind, views in garments.items() if views is not None
        }
        poses, staging = _poses(pose, pose_keypoint, person.photos[0].size), _staging(width, height, background)
        results = [_manikin().mix(person, pose=each, **donors | staging) for each in poses]
        return _outputs(
            results, [result.explanation for result in results], [result.sources >= -1 for result in results]
        )


def _sampling(seed: int, guidance: float, text_guidance: float) -> dict[str, Any]:
    scales = {"guidance": guidance, "text_guidance": text_guidance}
    return {"seed": seed % 2**32} | {name: scale for name, scale in scales.items() if scale >= 0}


class Generate(_Node):
    DESCRIPTION = "A person from a prompt, and a pose or a parsing map."
    RETURN_NAMES = ("image", "person", "parsing", "notes")
    required: ClassVar = {
        "prompt": ("STRING", {"multiline": True, "default": "a woman in a long red dress and black boots"}),
        "seed": _SEED,
        "pose": (["any", *POSTURES],),
        "experts": ("STRING", {"default": "all", "tooltip": "all, none, or some of face, hands, upper, lower"}),
        "guidance": _SCALE,
        "text_guidance": _SCALE,
        **_STAGING,
    }
    optional: ClassVar = {"pose_keypoint": _KEYPOINTS, "parsing": _IMAGE}

    def run(
        self,
        prompt: str,
        seed: int = 0,
        pose: str = "any",
        experts: str = "all",
        guidance: float = -1,
        text_guidance: float = -1,
        width: int = 0,
        height: int = 0,
        background: str = "",
        pose_keypoint: list[dict] | None = None,
        parsing: Tensor | None = None,
    ) -> tuple:
        options = _staging(width, height, background) | _sampling(seed, guidance, text_guidance)
        classes = _only(parsing, "parsing map")
        poses = _poses(pose, pose_keypoint, classes.size if classes else SIZE)
        results = [
            _manikin().generate(prompt, pose=each, parsing=classes, experts=experts, **options) for each in poses
        ]
        return _outputs(
            results, [PALETTE[result.parsing] for result in results], [result.sources >= -1 for result in results]
        )


class Edit(_Node):
    DESCRIPTION = "Change one thing in each picture. A parsing map counts first, then a mask, a component, a region."
    RETURN_NAMES = ("image", "changed", "parsing", "notes")
    required: ClassVar = {
        "image": _IMAGE,
        "prompt": ("STRING", {"default": "red"}),
        "seed": _SEED,
        "region": ([label.name.lower() for label in Label][1:],),
        "component": (["none", *get_args(Component)],),
        "guidance": _SCALE,
        "text_guidance": _SCALE,
    }
    optional: ClassVar = {"mask": ("MASK",), "parsing": _IMAGE}

    def run(
        self,
        image: Tensor,
        prompt: str,
        seed: int = 0,
        region: str = "top",
        component: str = "none",
        guidance: float = -1,
        text_guidance: float = -1,
        mask: Tensor | None = None,
        parsing: Tensor | None = None,
    ) -> tuple:
        # Load Image gives a small empty mask when a picture has none.
        name, maps = (
            ("parsing", parsing)
            if parsing is not None
            else (
                "mask",
                mask.reshape(-1, *mask.shape[-2:])
                if mask is not None and (mask.any() or mask.shape[-2:] != (64, 64))
                else None,
            )
        )
        if maps is not None and len(maps) not in (1, len(image)):
            raise InputError(
                f"There are {len(image)} pictures and {len(maps)} of the {name}. Give one, or one for each."
            )
        named: dict[str, Any] = {"region": region} if component == "none" else {"component": component}
        ways = [named] if maps is None else [{name: picture} for picture in _pictures(maps)]
        options = _sampling(seed, guidance, text_guidance)
        results = [
            _manikin().edit(picture, prompt=prompt, **ways[n % len(ways)], **options)
            for n, picture in enumerate(_pictures(image))
        ]
        edited, changed, *rest = _outputs(
            results, [PALETTE[result.parsing] for result in results], [~result.seen for result in results]
        )
        if image.shape == edited.shape:  # the rest keeps its float values, which bytes would round
            edited = torch.where(changed[..., None] > 0, edited, image.cpu())
        return edited, changed, *rest


NODE_CLASS_MAPPINGS = {f"Manikin{node.__name__}": node for node in (Read, Capture, Repose, Mix, Generate, Edit)}
NODE_DISPLAY_NAME_MAPPINGS = {key: f"Manikin {node.__name__}" for key, node in NODE_CLASS_MAPPINGS.items()}
