"""UMFuse's forms and sizes. The command line reads these, so they import nothing heavy."""

from dataclasses import dataclass
from typing import Literal, get_args

from manikin.core.presets import PresetName

BackboneName = Literal["vgflow", "gfla"]
FusionName = Literal["swin", "unet", "vismap"]
StageName = Literal["flow", "single", "realism", "visibility", "joint", "generator", "backbone"]
Method = Literal["umfuse", "geometric"]
STRIDE = 16
"""Pixels to a cell of the pose code. Pictures are padded to a multiple of it."""


@dataclass(frozen=True, kw_only=True)
class UMFuseConfig:
    backbone: BackboneName = "vgflow"
    fusion: FusionName = "swin"
    scale: float | None = 320
    """Pixels per metre at which the networks correct the geometric warp. With None there is no such prior: they
    get whole photos and joints, and draw the whole picture, as in the paper."""
    side: int = 96
    """Of the pictures trained on: crops with a prior, and whole squares without."""
    reach: float = 10
    """The longest flow, in pixels."""
    widths: tuple[int, ...] = (32, 64, 96, 128)
    """VGFlow's channels, from its finest scale down to the pose code's."""
    flow_widths: tuple[int, ...] = (32, 48, 64)
    """From a quarter of the picture's size down."""
    gfla_widths: tuple[int, ...] = (48, 64, 128)
    """At a half, a quarter and an eighth."""
    fusion_width: int = 32
    fusion_depths: tuple[int, ...] = (2, 2)
    fusion_stride: int = 8
    window: int = 4
    head_width: int = 32

    def __post_init__(self) -> None:
        for name, value in vars(self).items():  # JSON has only lists
            object.__setattr__(self, name, tuple(value) if isinstance(value, list) else value)
        if self.backbone not in get_args(BackboneName) or self.fusion not in get_args(FusionName):
            raise ValueError(f"there is no backbone {self.backbone} with fusion {self.fusion}")

    @property
    def prior(self) -> bool:
        return self.scale is not None

    @property
    def patch(self) -> int:
        """Pixels to a cell of the finest features."""
        return STRIDE >> len(self.widths) - 1


PRESETS: dict[PresetName, UMFuseConfig] = {
    "paper": UMFuseConfig(
        scale=None,
        side=256,
        reach=256,
        widths=(128, 256, 512, 512, 512),
        flow_widths=(64, 128, 256, 256),
        gfla_widths=(64, 128, 256),
        fusion_width=96,
        fusion_depths=(2, 2, 6, 2),
        fusion_stride=4,
        window=7,
        head_width=512,
    ),
    "default": UMFuseConfig(),
    "tiny": UMFuseConfig(
        scale=120,
        side=48,
        widths=(8, 8, 8, 8),
        flow_widths=(8, 8),
        gfla_widths=(8, 8, 8),
        fusion_width=16,
        head_width=8,
    ),
}
