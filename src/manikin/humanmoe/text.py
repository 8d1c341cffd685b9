"""The frozen text encoders."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Protocol

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional as F

from manikin.core.errors import WeightsError
from manikin.core.parsing import Label
from manikin.core.phrase import Phrase
from manikin.humanmoe.config import MINILM

_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_WIDTH, _HEADS, _DEPTH = 384, 12, 6


class TextEncoder(Protocol):
    def __call__(self, phrases: Sequence[Phrase]) -> Tensor:
        """(tokens, C), with as many tokens whatever the phrases."""


class MiniLM:
    """all-MiniLM-L6-v2, run straight from its published weights, since transformers takes seconds to import."""

    def __init__(self) -> None:
        try:
            paths = [
                hf_hub_download(MINILM, name, revision=_REVISION) for name in ("tokenizer.json", "model.safetensors")
            ]
        except OSError as error:
            raise WeightsError(f"Cannot download {MINILM} (91 MB). Go online for the first run.") from error
        self.tokenizer, self.tensors = Tokenizer.from_file(paths[0]), load_file(paths[1])
        self.tokenizer.enable_padding()

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return F.linear(x, self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"])

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self.tensors[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        return F.layer_norm(x, [_WIDTH], weight, bias, 1e-12)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """(N, 384) of unit length."""
        ids = torch.tensor([text.ids for text in self.tokenizer.encode_batch(list(texts))])
        words, places, kinds = (
            self.tensors[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
        )
        x, real = self._norm(words[ids] + places[: ids.shape[1]] + kinds[0], "embeddings"), ids > 0
        for layer in (f"encoder.layer.{number}" for number in range(_DEPTH)):
            query, key, value = (
                self._linear(x, f"{layer}.attention.self.{role}").unflatten(2, (_HEADS, -1)).transpose(1, 2)
                for role in ("query", "key", "value")
            )
            mixed = F.scaled_dot_product_attention(query, key, value, real[:, None, None]).transpose(1, 2).flatten(2)
            x = self._norm(x + self._linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            thought = F.gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._norm(x + self._linear(thought, f"{layer}.output.dense"), f"{layer}.output")
        return F.normalize((x * real[..., None]).sum(1), dim=1)


minilm = cache(MiniLM)


@lru_cache(4096)
def _embedded(words: str) -> Tensor:
    return minilm().embed([words])[0]


def by_region(phrases: Sequence[Phrase]) -> Tensor:
    """A token for each class, zero where it has no phrase. Colours are left out: they are applied afterwards."""
    tokens = torch.zeros(len(Label), _WIDTH)
    for phrase in phrases:
        if phrase.label != Label.BACKGROUND:
            tokens[phrase.label] = _embedded(phrase.words)
    return tokens


class Clip:
    """The last hidden state for the phrases as one sentence."""

    def __init__(self, source: str) -> None:
        from transformers import AutoTokenizer, CLIPTextModel

        try:
            self.tokenizer, self.model = AutoTokenizer.from_pretrained(source), CLIPTextModel.from_pretrained(source)
        except OSError as error:
            raise WeightsError(f"Cannot download the text encoder {source}. Go online for the first run.") from error

    @torch.no_grad()
    def __call__(self, phrases: Sequence[Phrase]) -> Tensor:
        text = ", ".join(map(str, phrases))
        tokens = self.tokenizer(text, padding="max_length", max_length=77, truncation=True, return_tensors="pt")
        return self.model(tokens["input_ids"]).last_hidden_state[0]


@cache
def text_encoder(source: str) -> TextEncoder:
    return by_region if source == MINILM else Clip(source)
