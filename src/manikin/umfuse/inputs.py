"""What the networks are given: a warp's layers if they have the prior, and else photos and joints."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from manikin.body.fusion import planes
from manikin.body.warp import Warp
from manikin.core.parsing import Label
from manikin.core.pose import OPENPOSE_JOINTS, Pose
from manikin.core.roles import Role, supplied
from manikin.core.window import Box, Window, whole
from manikin.imaging.matting import on_white
from manikin.umfuse.config import UMFuseConfig

_STUFFS = (
    (Label.HAIR,),
    (Label.FACE, Label.EYEGLASS),
    (Label.SKIN,),
    (Label.TOP, Label.NECKWEAR, Label.TIE),
    (Label.OUTER, Label.HEADWEAR),
    (Label.SKIRT, Label.DRESS, Label.ROMPERS),
    (Label.PANTS, Label.LEGGINGS),
    (Label.FOOTWEAR, Label.SOCKS, Label.BELT),
)
STUFFS = len(_STUFFS)
_STUFF_OF = torch.tensor([[label in stuff for stuff in _STUFFS] for label in Label], dtype=torch.float32)
_JOINT_SIGMA = 6 / 256  # of the picture's side


class Channels(NamedTuple):
    picture: int
    pose: int
    target: int

    @staticmethod
    def of(config: UMFuseConfig) -> "Channels":
        """Pictures are counted in cells, which hold all their pixels."""
        colours, pose, target = (4, 3, 7 + STUFFS) if config.prior else (3, OPENPOSE_JOINTS, OPENPOSE_JOINTS)
        return Channels(colours * config.patch**2, pose, target)


class Inputs(NamedTuple):
    """Pictures span 0 to 1, and are premultiplied where they have a matte."""

    photos: Tensor
    """(B, K, C, H, W)"""
    fills: Tensor
    """(B, K, C, H, W) what the invisible flow draws on: the geometric fill, or else the photo again."""
    poses: Tensor
    """(B, K, P, H, W) each photo's `Layers.evidence`, or else its joints' heat maps."""
    target: Tensor
    """(B, Q, H, W) the figure's relief, places and stuffs, or else the target joints' heat maps."""
    visible: Tensor
    """(B, K, H, W) visMap-3D. Without a prior only the `vismap` fusion may read it."""
    noise: Tensor
    """(B, 2, H, W) standard normal."""
    slots: list[int]
    """The photo in each of the fusion module's slots, or -1 for none."""

    @property
    def stuffs(self) -> Tensor:
        """(B, STUFFS, H, W) with a prior: 1 in the channel of what each pixel is made of."""
        return self.target[:, -STUFFS:]

    @property
    def skin(self) -> Tensor:
        """(B, 1, H, W) with a prior."""
        return self.stuffs[:, _STUFFS.index((Label.SKIN,)), None]

    @property
    def hands(self) -> Tensor:
        """(B, 1, H, W) with a prior. At rest, nothing else reaches as far forward."""
        return (self.target[:, -STUFFS - 1, None] > 0.62).float()

    @staticmethod
    def of(record: Mapping[str, Tensor], slots: list[int]) -> "Inputs":
        """From a batch of `Layers` or of `plain_record`s, with noise."""
        photos, evidence = (planes(record[name]) for name in ("photos", "evidence"))
        if "joints" in record:
            heat = _heat_maps(record["joints"], photos.shape[-1])
            photos = photos[:, :, :3]
            return Inputs(photos, photos, heat[:, 1:], heat[:, 0], evidence[:, :, 0], record["noise"], slots)
        places = record["places"]
        stuffs = F.embedding(places[..., 3].int(), _STUFF_OF.to(places.device))
        shape = (torch.cat([record["relief"], places[..., :3]], 3) / 128 - 1) * (places[..., 3:] > 0)
        target, fills = torch.cat([shape, stuffs], 3).movedim(3, 1), planes(record["fill"])[:, None].expand_as(photos)
        return Inputs(photos, fills, evidence, target, evidence[:, :, 0], record["noise"], slots)


def repeated(count: int, slots: int) -> list[int]:
    """Fewer photos than slots fill them by repetition."""
    return [slot % count for slot in range(slots)]


def role_slots(roles: list[Role]) -> list[int]:
    """Each role has a slot of its own, which stays empty without a photo."""
    return [roles.index(role) if role in roles else -1 for role in Role]


def _heat_maps(joints: Tensor, side: int) -> Tensor:
    """(..., J, 2) pixels, NaN where unknown -> (..., J, side, side)."""
    steps = torch.arange(side, device=joints.device) + 0.5
    x, y = (-(((joints[..., None] - steps) / (_JOINT_SIGMA * side)) ** 2) / 2).exp().nan_to_num().unbind(-2)
    return y[..., :, None] * x[..., None, :]


def square(box: Box, side: int) -> Window:
    half = np.ptp(box, axis=0).max() / 2
    return Window(box.mean(0) + np.array([[-half], [half]]), (side, side))


def _joints(pose: Pose, window: Window) -> np.ndarray:
    return np.where(pose.known[:, None], window.inward(pose.points), np.nan)[:OPENPOSE_JOINTS].astype(np.float32)


def masked_to_roles(photos: np.ndarray, roles: list[Role]) -> np.ndarray:
    """(K, H, W, 4) colours and classes, each white but for what its role supplies."""
    return np.where(supplied(photos[..., 3:], roles), photos, np.uint8(255))


def plain_record(warp: Warp, evidence: np.ndarray, side: int) -> dict[str, np.ndarray]:
    """The paper's input: squares of the photos on white, with their classes; and the target's joints, then theirs."""
    frame = square(whole(warp.window.size), side)
    photos, joints = [], [_joints(warp.pose, frame)]
    mixed = len(warp.flows) > 1
    for reading in (flow.view.reading for flows in warp.flows.values() for flow in flows[: 1 if mixed else None]):
        window = square(reading.window.box, side)
        photos.append(np.dstack([on_white(window.cut(reading.figure())), window.cut(reading.parsing, smooth=False)]))
        joints.append(_joints(reading.pose, window))
    pictures = masked_to_roles(np.stack(photos), list(warp.flows)) if mixed else np.stack(photos)
    evidence = np.stack([frame.cut(np.ascontiguousarray(maps), None) for maps in evidence])
    return {"photos": pictures, "joints": np.stack(joints), "evidence": evidence}
