"""Run a model on a warp of any size."""

import numpy as np
import torch
from torch import Tensor

from manikin.body.fusion import Correction, Fusion, fuse
from manikin.body.layers import Layers
from manikin.body.warp import Warp
from manikin.core.devices import fast_dtype
from manikin.core.window import whole
from manikin.umfuse.config import STRIDE
from manikin.umfuse.inputs import Inputs, plain_record, square
from manikin.umfuse.model import Drawing, UMFuse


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


def corrected(model: UMFuse, layers: Layers, zoom: float, slots: list[int]) -> Fusion:
    """The layers fused at their own size, as a model with the prior would have it at `zoom` times that."""
    width, height = (STRIDE * (np.array(layers.size) * zoom / STRIDE).round().clip(3).astype(int)).tolist()
    drawing = run(model, layers.resized((width, height))._asdict(), slots)
    photo_flows, fill_flows = map(_pictures, drawing.warped.warping[:2])
    preference = drawing.preference[0].cpu().numpy()
    return fuse(layers, Correction(photo_flows, fill_flows, preference, _pictures(drawing.paint[0])))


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
