"""Human-MoE's forms and sizes. The command line reads these, so they import nothing heavy."""

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from manikin.core.errors import InputError
from manikin.core.presets import PresetName

Component = Literal["face", "hands", "upper", "lower"]
"""In the order of composition."""
Duty = Literal["base", "edit", "face", "hands", "upper", "lower"]
Condition = Literal["text", "parsing", "pose"]
Stage = Literal["autoencoder", "denoiser", "polish"]
TIMESTEPS = 1000
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, kw_only=True)
class Sampling:
    steps: int = 8
    joint: float = 1
    """The guidance scale of all conditions together. 1 is none."""
    text: float = 0
    """That of the text alone. 0 is none."""
    temperature: float = 1
    """The size of the first noise. Below 1, pictures are more typical and less varied."""
    strength: float = 1
    """How much of the starting picture is lost to noise. The steps shrink in proportion."""

    def __post_init__(self) -> None:
        if not (1 <= self.steps <= TIMESTEPS and 0 <= self.joint <= 30 and 0 <= self.text <= 30):
            raise InputError(f"Keep the steps from 1 to {TIMESTEPS}, and each guidance scale from 0 to 30.")


@dataclass(frozen=True, kw_only=True)
class DiffuserConfig:
    duties: tuple[Duty, ...]
    """With several, they share the trunk and each has an adapter."""
    guided: bool = True
    """Whether it draws neutral pictures, from a guide, on windows of any size. Else it is as in the paper."""
    scales: tuple[float, ...]
    """Pixels per metre, for each duty."""
    size: tuple[int, int]
    """Of the pictures trained on."""
    factor: int = 4
    channels: int = 8
    codes: int = 0
    """With any, the autoencoder is a VQGAN."""
    coder_widths: tuple[int, ...] = (48, 64, 16)
    """The VQGAN's by level. Else the encoder's, the decoder's, and that of its last layer."""
    stem: int = 64
    down: tuple[int, ...] = (64, 128, 192)
    up: tuple[int, ...] = (128, 64)
    layers: tuple[int, ...] = (1, 1, 3)
    """For each level on the way down. The way up mirrors it."""
    self_attention: tuple[bool, ...] = (False, False, False)
    cross_attention: tuple[bool, ...] = (False, True, False)
    heads: int = 2
    time_width: int = 96
    condition_widths: tuple[int, int] = (12, 12)
    """Of the parsing and of the pose."""
    text_encoder: str = MINILM
    text_width: int = 384
    steps: int = field(default=16, compare=False)
    """This and the next two are how it is best sampled, and no part of its shape."""
    guidance: tuple[float, float] = field(default=(2.0, 0.0), compare=False)
    temperature: float = field(default=1.0, compare=False)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():  # JSON has only lists
            object.__setattr__(self, name, tuple(value) if isinstance(value, list) else value)

    @property
    def stride(self) -> int:
        """A picture's sides are multiples of this."""
        return self.factor << len(self.down) - 1

    @property
    def sampling(self) -> Sampling:
        return Sampling(steps=self.steps, joint=self.guidance[0], text=self.guidance[1], temperature=self.temperature)

    def scale(self, duty: Duty) -> float:
        return self.scales[self.duties.index(duty)]


_PAPER = DiffuserConfig(
    duties=("base",),
    guided=False,
    scales=(280,),
    size=(256, 512),
    factor=8,
    channels=3,
    codes=8192,
    coder_widths=(64, 128, 256, 256),
    stem=256,
    down=(384, 512, 768, 512),
    up=(512, 256, 128),
    layers=(4, 4, 4, 4),
    self_attention=(True,) * 4,
    cross_attention=(True,) * 4,
    heads=8,
    time_width=512,
    condition_widths=(3, 1),
    text_encoder="laion/CLIP-ViT-H-14-laion2B-s32B-b79K",
    text_width=1024,
    steps=20,
    guidance=(3.0, 3.0),
)
_PART = replace(_PAPER, factor=4, coder_widths=(64, 128, 256), size=(256, 256))
_TRUNK = DiffuserConfig(
    duties=("base", "edit", "hands", "upper", "lower"), scales=(280, 420, 420, 420, 420), size=(128, 128)
)
_FACE = DiffuserConfig(
    duties=("face",),
    scales=(380,),
    size=(96, 96),
    down=(64, 128, 160),
    layers=(1, 1, 2),
    self_attention=(False, False, True),
    steps=10,
    guidance=(2.5, 0.0),
    temperature=0.55,
)


def _tiny(config: DiffuserConfig) -> DiffuserConfig:
    scales, widths = tuple(scale / 4 for scale in config.scales), (16,) * 3
    return replace(
        config, scales=scales, size=(32, 32), coder_widths=widths, stem=16, down=widths, up=(16, 16), steps=2
    )


PRESETS: dict[PresetName, dict[Duty, DiffuserConfig]] = {
    "paper": {
        "base": _PAPER,
        "edit": replace(_PAPER, duties=("edit",)),
        "face": replace(_PART, duties=("face",), scales=(560,), size=(128, 128), guidance=(3.0, 0.0)),
        "hands": replace(_PART, duties=("hands",), scales=(560,), size=(128, 128)),
        "upper": replace(_PART, duties=("upper",)),
        "lower": replace(_PART, duties=("lower",)),
    },
    "default": {duty: _FACE if duty == "face" else _TRUNK for duty in get_args(Duty)},
    "tiny": {duty: _tiny(_FACE if duty == "face" else _TRUNK) for duty in get_args(Duty)},
}
