"""The networks that score pictures. Where one stands in for the papers' own, the metric's name says so."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F

from manikin.core.errors import WeightsError
from manikin.evaluation.metrics import Scores, dino_features, frechet, kid, likeness_to
from manikin.perception.backbone import Backbone

_CLIP_COLOURS = [[0.4815, 0.4578, 0.4082], [0.2686, 0.2613, 0.2758]]


def _standard(module: str, name: str, **options: Any) -> Any:
    try:
        return getattr(import_module(f"torchmetrics.image.{module}"), name)(**options)
    except (ImportError, RuntimeError) as error:
        raise WeightsError(
            "Standard LPIPS and FID need torchmetrics and torchvision. Install manikin[paper]."
        ) from error
    except OSError as error:
        raise WeightsError(f"Cannot download the network of {name}. Go online for the first run.") from error


def _planes(picture: np.ndarray) -> Tensor:
    return torch.from_numpy(picture.copy()).movedim(2, 0)[None]


class Judges:
    def __init__(self, standard: bool = False, clip: Sequence[str] = ()) -> None:
        """With `standard`, LPIPS and Inception's FID are added. `clip` names the hub models of the CLIP score."""
        self.backbone, self.clip = Backbone(torch.device("cpu"), torch.float32), clip
        self.lpips = (
            _standard("lpip", "LearnedPerceptualImagePatchSimilarity", net_type="alex", normalize=True)
            if standard
            else None
        )
        self.inception = _standard("fid", "FrechetInceptionDistance").inception if standard else None

    @torch.inference_mode()
    def likeness(self, result: np.ndarray, truth: np.ndarray) -> Scores:
        return likeness_to(self.backbone, truth)(result) | (
            {"lpips": float(self.lpips(_planes(result) / 255, _planes(truth) / 255))} if self.lpips else {}
        )

    @torch.inference_mode()
    def features(self, picture: np.ndarray) -> dict[str, Tensor]:
        """By the prefix of their metrics' names."""
        dino = {"dino_": dino_features(self.backbone, picture).mean(0)}
        return dino | ({"": self.inception(_planes(picture))[0]} if self.inception else {})

    @staticmethod
    def distances(results: Sequence[dict[str, Tensor]], references: Sequence[dict[str, Tensor]]) -> Scores:
        """FID and KID between two sets of `features`; none, if either has fewer than two."""
        if min(len(results), len(references)) < 2:
            return {}
        sets = {
            prefix: [torch.stack([one[prefix] for one in each]) for each in (results, references)]
            for prefix in results[0]
        }
        return {
            prefix + name: metric(*pair)
            for prefix, pair in sets.items()
            for name, metric in (("fid", frechet), ("kid", kid))
        }

    @cached_property
    def _matchers(self) -> list[tuple[Any, Any]]:
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer
        from transformers import AutoModel

        try:
            files = [
                f"{name}/tokenizer.json" if Path(name).is_dir() else hf_hub_download(name, "tokenizer.json")
                for name in self.clip
            ]
            return [
                (AutoModel.from_pretrained(name, use_safetensors=True), Tokenizer.from_file(file))
                for name, file in zip(self.clip, files, strict=True)
            ]
        except (OSError, ValueError) as error:
            raise WeightsError(
                f"Cannot load all of {', '.join(self.clip)}. Check their names, or go online."
            ) from error

    @torch.inference_mode()
    def text_match(self, picture: np.ndarray, text: str) -> Scores:
        """The raw cosine between picture and text, averaged over the models."""
        cosines, kinds = [], set()
        for model, tokenizer in self._matchers:
            kinds.add(kind := model.config.model_type)
            length, side = model.config.text_config.max_position_embeddings, model.config.vision_config.image_size
            tokenizer.enable_truncation(length)
            ids = tokenizer.encode(text).ids
            ids += (
                [model.config.text_config.pad_token_id] * (length - len(ids)) * (kind != "clip")
            )  # SigLIP reads its last token
            pixels = _planes(np.asarray(ImageOps.pad(Image.fromarray(picture), (side, side), color="white"))) / 255
            mean, deviation = torch.tensor(_CLIP_COLOURS if kind == "clip" else [[0.5] * 3] * 2)[..., None, None]
            output = model(input_ids=torch.tensor([ids]), pixel_values=(pixels - mean) / deviation)
            cosines.append(float(F.cosine_similarity(output.image_embeds, output.text_embeds)))
        return {f"{'_'.join(sorted(kinds))}_score": float(np.mean(cosines))} if cosines else {}
