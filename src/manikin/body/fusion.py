"""Blend the layers of a warp into one picture, by visibility alone or with a network's corrections."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from manikin.body.atlas import read_atlas
from manikin.body.layers import Layers
from manikin.body.person import Person
from manikin.body.warp import Warp
from manikin.core.photo import size_of
from manikin.core.pose import Size
from manikin.imaging.ops import displace

_DECISIVENESS = 5  # photos never align exactly, so an even blend would show two of everything
_BAND = 1 << 18  # pixels blended at a time, which bounds the memory
PAINT = 5
"""Channels of paint: a colour to add, a gain less one, and how far to take the fill in place of the photos."""


class Correction(NamedTuple):
    """What a network changes, on a grid of any size. Zeros change nothing."""

    photo_flows: np.ndarray  # (K, h, w, 2) in that grid's pixels
    fill_flows: np.ndarray  # (K, h, w, 2)
    preference: np.ndarray  # (K, h, w) added to the retrieval map's logits
    paint: np.ndarray  # (h, w, PAINT)


@dataclass(frozen=True, eq=False)
class Fusion:
    """All are uint8."""

    image: np.ndarray  # (H, W, 4) premultiplied
    retrieval: np.ndarray  # (K, H, W) each photo's weight
    seen: np.ndarray  # (H, W) as `Layers.seen`

    def finished(self, size: Size, coverage: np.ndarray) -> "Fusion":
        """Scaled to `size`, and without the bits of a photo that land apart from the mesh and its `coverage`."""
        arrays = self.image, coverage, self.seen, *self.retrieval
        image, coverage, seen, *retrieval = (cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in arrays)
        _, pieces, stats, _ = cv2.connectedComponentsWithStats((image[..., 3] > 8).view(np.uint8))
        kept = stats[:, cv2.CC_STAT_AREA] >= 0.002 * stats[1:, cv2.CC_STAT_AREA].sum()
        kept &= np.bincount(pieces[coverage > 127], minlength=len(kept)) > 0
        return Fusion(cv2.copyTo(image, kept.take(pieces).view(np.uint8)), np.stack(retrieval), seen)

    @property
    def cutout(self) -> np.ndarray:
        """(H, W, 4) not premultiplied."""
        return cv2.cvtColor(self.image, cv2.COLOR_mRGBA2RGBA)


def prior_logits(evidence: Tensor) -> Tensor:
    """(B, K, 3, H, W) -> (B, K, H, W) the retrieval map's logits by geometry alone."""
    return _DECISIVENESS * (evidence[:, :, 1] + 0.01).log()


def blend(views: Tensor, retrieval: Tensor) -> Tensor:
    """(B, K, C, H, W) views weighted by their (B, K, H, W) retrieval map."""
    total = views[:, 0] * retrieval[:, :1]
    for number in range(1, views.shape[1]):
        total = total.addcmul(views[:, number], retrieval[:, number, None])
    return total


def composite(
    photos: Tensor, fills: Tensor, evidence: Tensor, retrieval: Tensor, paint: Tensor | None = None
) -> Tensor:
    """The (B, 4, H, W) premultiplied picture."""
    seen = evidence[:, :, 0].amax(1, keepdim=True)
    if paint is not None:
        seen = (seen * (1 - paint[:, 4:])).clamp(0, 1)
    image = (blend(fills, retrieval) if fills.shape[1] > 1 else fills[:, 0]).lerp(blend(photos, retrieval), seen)
    if paint is not None:
        colour, matte = image.split([3, 1], 1)
        image = torch.cat([colour * (1 + paint[:, 3:4]) + matte * paint[:, :3], matte], 1)
    return image


def planes(pictures: Tensor) -> Tensor:
    """(..., H, W, C) -> (..., C, H, W) float. Bytes span 0 to 1."""
    tensor = pictures.movedim(-1, -3)
    return tensor / 255 if tensor.dtype == torch.uint8 else tensor


def _displaced(pictures: np.ndarray, flows: np.ndarray, mode: int) -> np.ndarray:
    size = size_of(pictures[0])
    zoom = np.divide(size, size_of(flows[0]), dtype=np.float32)
    return np.stack(
        [displace(one, cv2.resize(flow * zoom, size), mode) for one, flow in zip(pictures, flows, strict=True)]
    )


def by_role(layers: Layers, person: Person, warp: Warp) -> Layers:
    """The layers of a mixed outfit, with one photo for each role. Its share is what that role supplies.

    The person supplies whatever no donor does.
    """
    photos, evidence = [], []
    ends = np.cumsum([len(flows) for flows in warp.flows.values()])[:-1]
    groups = zip((person, *person.donors.values()), *(np.split(stack, ends) for stack in layers[:2]), strict=True)
    for source, own, maps in groups:
        photos.append(own[0] if len(own) == 1 else fuse(layers._replace(photos=own, evidence=maps)).image)
        evidence.append(maps.max(0))
        assert source.texture.owned is not None
        owned = warp.surface.image((255 * read_atlas(source.texture.owned, warp.uv)).astype(np.uint8))
        np.maximum(evidence[-1][..., 1], owned, out=evidence[-1][..., 1])
    np.maximum(evidence[0][..., 1], ~np.max([maps[..., 1] for maps in evidence[1:]], 0), out=evidence[0][..., 1])
    return layers._replace(photos=np.stack(photos), evidence=np.stack(evidence))


def fuse(layers: Layers, correction: Correction | None = None) -> Fusion:
    """The correction is enlarged, and never the picture, so the photos keep all their detail."""
    (width, height), photos = layers.size, layers.photos
    fills = layers.fill[None]
    if correction:
        photos = _displaced(photos, correction.photo_flows, cv2.INTER_CUBIC)
        # In a large picture the fill is coarser than the pixels, and has no detail for a cubic to keep.
        mode = cv2.INTER_LINEAR if height > 3 * len(correction.paint) else cv2.INTER_CUBIC
        fills = _displaced(np.broadcast_to(fills, photos.shape), correction.fill_flows, mode)
        maps = cv2.resize(np.dstack([correction.paint, *correction.preference]), layers.size)
    bands, step = [], _BAND // width + 1
    for rows in (slice(top, top + step) for top in range(0, height, step)):
        own, others, evidence = (
            planes(torch.from_numpy(array[None, :, rows])) for array in (photos, fills, layers.evidence)
        )
        paint, preference = (
            planes(torch.from_numpy(maps[None, rows])).tensor_split([PAINT], 1) if correction else (None, 0)
        )
        retrieval = (prior_logits(evidence) + preference).softmax(1)
        image = composite(own, others, evidence, retrieval, paint)
        image = image.minimum(image[:, 3:])
        bands.append([(255 * part[0] + 0.5).clamp(0, 255).byte() for part in (image, retrieval)])
    image, retrieval = (torch.cat(parts, 1) for parts in zip(*bands, strict=True))
    return Fusion(image.permute(1, 2, 0).contiguous().numpy(), retrieval.numpy(), layers.seen)
