"""Run a model on a warp of any size."""

import numpy as np
import torch
from torch import Tensor

from manikin.body.fusion import PAINT, Correction, Fusion, fuse
from manikin.body.layers import Layers
from manikin.body.warp import Warp
from manikin.core.devices import fast_dtype
from manikin.core.window import whole
from manikin.imaging.ops import dilate, ramp
from manikin.umfuse.config import STRIDE
from manikin.umfuse.inputs import Inputs, plain_record, square
from manikin.umfuse.model import Drawing, UMFuse

_CALL = 12_000  # pixels that the networks could have drawn in the time that one more run of them takes


@torch.inference_mode()
def run(model: UMFuse, record: dict[str, np.ndarray], slots: list[int]) -> Drawing:
    """The drawing of one record. The noise is always the same, so a job always gives the same picture."""
    device = next(model.parameters()).device
    noise = np.random.default_rng(0).standard_normal((2, *record["photos"].shape[1:3]), np.float32)
    batch = {name: torch.from_numpy(array[None]).to(device) for name, array in (record | {"noise": noise}).items()}
    with torch.autocast(device.type, torch.bfloat16, fast_dtype(device) == torch.bfloat16):
        return model.draw(Inputs.of(batch, slots))


def _pictures(maps: Tensor) -> np.ndarray:
    return maps.movedim(-3, -1).contiguous().cpu().numpy()


def _bands(matte: np.ndarray) -> list[tuple[slice, slice]]:
    """One window round the figure, or an upper and a lower one that overlap. Spread arms leave most of a box empty."""
    filled = dilate(matte.reshape(len(matte) // STRIDE, STRIDE, -1, STRIDE).max((1, 3)) > 0, 1)

    def window(top: int, bottom: int) -> np.ndarray:
        used = filled[top:bottom].max(0)
        return STRIDE * np.array([[top, bottom], [used.argmax(), len(used) - used[::-1].argmax()]])

    splits = [[window(0, row + 1), window(row - 1, len(filled))] for row in range(3, len(filled) - 2)]
    best = min([[window(0, len(filled))], *splits], key=lambda split: (np.diff(split).prod(1) + _CALL).sum())
    return [(slice(*rows), slice(*columns)) for rows, columns in best]


def corrected(model: UMFuse, layers: Layers, zoom: float, slots: list[int]) -> Fusion:
    """The layers fused at their own size, as a model with the prior would have it at `zoom` times that."""
    width, height = (STRIDE * (np.array(layers.size) * zoom / STRIDE).round().clip(3).astype(int)).tolist()
    small, count = layers.resized((width, height)), len(layers.photos)
    maps = np.zeros((height, width, 5 * count + PAINT), np.float32)
    for rows, columns in _bands(small.fill[..., 3]):
        drawing = run(model, {name: array[..., rows, columns, :] for name, array in small._asdict().items()}, slots)
        parts = *drawing.warped.warping[:2], drawing.preference, drawing.paint
        found = _pictures(torch.cat([part.flatten(0, 1) for part in parts]))
        share = ramp(np.arange(len(found), dtype=np.float32), 6, 2 * STRIDE - 6)[:, None, None] if rows.start else 1
        maps[rows, columns] += share * (found - maps[rows, columns])
    *flows, preference, paint = np.split(maps, [2 * count, 4 * count, 5 * count], 2)
    photo_flows, fill_flows = (np.stack(np.split(flow, count, 2)) for flow in flows)
    return fuse(layers, Correction(photo_flows, fill_flows, np.moveaxis(preference, 2, 0), paint))


def render(model: UMFuse, warp: Warp, layers: Layers, slots: list[int]) -> Fusion:
    """The figure in the warp's window."""
    config = model.config
    if config.scale is not None:
        return corrected(model, layers, config.scale / warp.stance.camera.scale, slots)
    drawing = run(model, plain_record(warp, layers.evidence, config.side), slots)
    frame = square(whole(layers.size), config.side)
    image, *retrieval = (
        frame.paste((255 * maps + 0.5).astype(np.uint8), layers.size)
        for maps in (_pictures(drawing.image[0]), *drawing.retrieval[0].cpu().numpy())
    )
    return Fusion(image, np.stack(retrieval), layers.seen)
