"""Weight files: a folder per model, holding `config.json` and fp16 `model.safetensors`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from manikin.core.errors import WeightsError
from manikin.core.files import PACKAGE, write_atomically

FORMAT_VERSION = 1
SHIPPED = PACKAGE / "weights"


class Model(nn.Module):
    """A network that is built from one config dataclass, and stored with it."""

    name: ClassVar[str]
    """Its folder within a set of weights."""
    config_class: ClassVar[type]

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config = config

    def save(self, weights: Path) -> None:
        tensors = {key: value.detach().half().cpu().contiguous() for key, value in self.state_dict().items()}
        config = {"format_version": FORMAT_VERSION, **asdict(self.config)}
        write_atomically(weights / self.name / "model.safetensors", save(tensors))
        write_atomically(weights / self.name / "config.json", json.dumps(config, indent=2).encode() + b"\n")

    @classmethod
    def load(cls, weights: Path = SHIPPED) -> Self:
        """A set of weights may hold only some models. The others are then the shipped ones."""
        folder = (weights if (weights / cls.name).exists() else SHIPPED) / cls.name
        try:
            config = json.loads((folder / "config.json").read_bytes())
            if (version := config.pop("format_version")) != FORMAT_VERSION:
                raise WeightsError(f"The weights in {folder} have format {version}. Upgrade Manikin.")
            model = cls(cls.config_class(**config))
            model.load_state_dict(load_file(folder / "model.safetensors"))
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            cause = str(error).splitlines()[0]
            raise WeightsError(f"Cannot load the weights in {folder} ({cause}). Copy them again.") from error
        return model.eval()


def find_weights(source: str | Path | None) -> Path:
    """The folder of a set of weights: the shipped ones, a local folder, or a Hugging Face repository."""
    if source is None:
        return SHIPPED
    folder = Path(source)
    if not folder.is_dir():
        try:
            folder = Path(snapshot_download(str(source), allow_patterns=["*.json", "*.safetensors"]))
        except (OSError, ValueError) as error:
            raise WeightsError(f"{source} is neither a folder nor a hub repository within reach.") from error
    models = sorted(path.name for path in SHIPPED.iterdir())
    if not any((folder / name).is_dir() for name in models):
        raise WeightsError(f"{source} holds no weights. It should have a folder named {' or '.join(models)}.")
    return folder
