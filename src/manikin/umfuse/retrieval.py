"""The multi-view fusion module, which scores each photo at each pixel of the target (UMFuse, Eq. 2)."""

import torch
from torch import Tensor, nn

from manikin.umfuse.backbone import Cells
from manikin.umfuse.blocks import UNet, conv, silent
from manikin.umfuse.config import UMFuseConfig
from manikin.umfuse.inputs import Channels
from manikin.umfuse.swin import SwinUPer


class _UNetTrunk(UNet):
    def __init__(self, inputs: int, config: UMFuseConfig) -> None:
        widths = [config.fusion_width << level for level in range(len(config.fusion_depths))]
        super().__init__(inputs, widths, config.fusion_stride // config.patch)
        self.head = nn.Sequential(conv(widths[0], config.head_width), nn.ReLU())

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        return self.head(super().forward(x)[0])


class Retrieval(nn.Module):
    def __init__(self, config: UMFuseConfig, slots: int) -> None:
        super().__init__()
        picture, pose, target = Channels.of(config)
        trunk = {"swin": SwinUPer, "unet": _UNetTrunk}[config.fusion]
        self.trunk, self.scores = trunk(slots * (picture + pose) + target, config), conv(config.head_width, slots, 1)
        self.corrections = silent(config.head_width, slots) if config.prior else None
        """What to add to a prior's logits. It starts at nothing, whatever pre-training taught the trunk."""

    def _slot_features(self, cells: Cells, photos: int, slots: list[int]) -> tuple[Tensor, list[list[int]]]:
        """The trunk's features, and the slots of each photo."""
        views = torch.cat([cells.photo, cells.pose], 1).unflatten(0, (-1, photos)).unbind(1)
        given = [views[photo] if photo >= 0 else torch.zeros_like(views[0]) for photo in slots]
        owned = [[slot for slot, own in enumerate(slots) if own == photo] for photo in range(photos)]
        return self.trunk(torch.cat([*given, cells.target[::photos]], 1)), owned

    def forward(self, cells: Cells, photos: int, slots: list[int]) -> Tensor:
        """(B, K, h, w) logits. A photo that fills several slots has the sum of their chances."""
        features, owned = self._slot_features(cells, photos, slots)
        logits = self.scores(features).float()
        return torch.stack([logits[:, own].logsumexp(1) for own in owned], 1)

    def correct(self, cells: Cells, photos: int, slots: list[int]) -> Tensor:
        """(B, K, h, w) logits to add to the prior's."""
        assert self.corrections is not None
        features, owned = self._slot_features(cells, photos, slots)
        logits = self.corrections(features).float()
        return torch.stack([logits[:, own].mean(1) for own in owned], 1)


def vismap(visible: Tensor) -> Tensor:
    """(B, K, H, W) visibility, scaled to sum to 1 over the photos; even where none shows the pixel."""
    return (visible + 1e-3) / (visible + 1e-3).sum(1, keepdim=True)
