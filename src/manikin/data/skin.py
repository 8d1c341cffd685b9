"""Change the skin that a training crop is given, so that UMFuse learns to add to its shading."""

import numpy as np

from manikin.body.layers import shaded
from manikin.core.parsing import Label
from manikin.data.records import Record


def _skin(crop: Record) -> np.ndarray:
    return (crop["places"][..., 3] == Label.SKIN) & (crop["evidence"][..., 2].max(0) == 0)


def hide_skin(crop: Record) -> None:
    """Leave the skin one even tone, as where a try-on bares it."""
    skin, fill = _skin(crop), crop["fill"]
    if (solid := skin & (fill[..., 3] == 255)).any():
        plain = shaded(np.median(fill[solid, :3], 0, keepdims=True), crop["relief"][skin, :3] / 127 - 1, 1)
        fill[skin, :3] = crop["photos"][:, skin, :3] = plain.clip(0, 255) * fill[skin, 3:] / 255
        crop["evidence"][:, skin] = 0


def relight_skin(crop: Record) -> None:
    """Light the fill's skin from the target's side, which cannot be guessed. Else flattening it would score best."""
    skin = _skin(crop)
    fill, target = crop["fill"][skin], crop["target"][skin]
    gaps = np.log((target[:, :3] + 20.0) / (fill[:, :3] + 20.0))
    facing = np.column_stack([crop["relief"][skin, :3] / 127 - 1, np.ones(len(fill))])
    alike = (np.minimum(fill, target)[:, 3] == 255) & (np.abs(gaps).max(1) < 0.7) & (crop["trust"][skin, 0] > 127)
    light = np.linalg.solve(facing[alike].T @ facing[alike] + 3 * np.eye(4), facing[alike].T @ gaps[alike])
    lit = np.minimum(fill[:, :3] * np.exp(facing[:, :1] * light[0]) + 0.5, fill[:, 3:])
    crop["fill"][skin, :3] = lit
    crop["photos"][:, skin, :3] = np.where(crop["evidence"][:, skin, :1] > 0, crop["photos"][:, skin, :3], lit)
