"""The frozen DINOv2 network whose features perception reads."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.core.devices import fast_dtype
from manikin.core.errors import WeightsError

REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
PATCH, WIDTH, HEADS, DEPTH = 14, 384, 6, 12


def normalise(images: Tensor) -> Tensor:
    """(B, H, W, 3) uint8 -> (B, 3, H, W), standardised as for ImageNet."""
    mean, deviation = torch.tensor([[123.675, 116.28, 103.53], [58.395, 57.12, 57.375]], device=images.device)
    return ((images - mean) / deviation).permute(0, 3, 1, 2)


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """(B, heads, tokens, 64) each -> (B, tokens, heads * 64)."""
    if query.is_cpu and query.dtype == torch.bfloat16:  # where the fused kernel is half as fast
        mixed = ((query / 8) @ key.mT).softmax(-1) @ value
    else:
        mixed = F.scaled_dot_product_attention(query, key, value)
    return mixed.transpose(1, 2).flatten(2)


class Backbone(nn.Module):
    """DINOv2-small, run straight from its published weights.

    `transformers.Dinov2Model` gives the same features, but importing it takes longer than a whole job.
    """

    def __init__(self, device: torch.device, dtype: torch.dtype | None = None) -> None:
        super().__init__()
        try:
            path = hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
        except OSError as error:
            raise WeightsError(f"Cannot download {REPOSITORY} (88 MB). Go online for the first run.") from error
        self.dtype = dtype or fast_dtype(device)
        self.tensors = {key: value.to(device, self.dtype) for key, value in load_file(path).items()}
        self._positions: dict[tuple[int, int], Tensor] = {}

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def _embed(self, images: Tensor) -> Tensor:
        weight, bias = self._pair("embeddings.patch_embeddings.projection")
        patches = F.conv2d(normalise(images).to(self.dtype), weight, bias, PATCH)
        grid = patches.shape[2], patches.shape[3]
        learned = self.tensors["embeddings.position_embeddings"]
        if grid not in self._positions:
            square = learned[:, 1:].mT.unflatten(2, (37, 37)).float()
            self._positions[grid] = F.interpolate(square, grid, mode="bicubic").to(self.dtype)
        summary = (self.tensors["embeddings.cls_token"] + learned[:, :1]).expand(len(images), -1, -1)
        return torch.cat([summary, (patches + self._positions[grid]).flatten(2).mT], 1)

    def _block(self, tokens: Tensor, name: str) -> Tensor:
        x = F.layer_norm(tokens, [WIDTH], *self._pair(f"{name}.norm1"), eps=1e-6)
        query, key, value = (
            F.linear(x, *self._pair(f"{name}.attention.attention.{role}")).unflatten(2, (HEADS, -1)).transpose(1, 2)
            for role in ("query", "key", "value")
        )
        x = F.linear(attention(query, key, value), *self._pair(f"{name}.attention.output.dense"))
        tokens = tokens.addcmul(x, self.tensors[f"{name}.layer_scale1.lambda1"])
        x = F.layer_norm(tokens, [WIDTH], *self._pair(f"{name}.norm2"), eps=1e-6)
        x = F.linear(F.gelu(F.linear(x, *self._pair(f"{name}.mlp.fc1"))), *self._pair(f"{name}.mlp.fc2"))
        return tokens.addcmul(x, self.tensors[f"{name}.layer_scale2.lambda1"])

    def forward(self, images: Tensor, layers: tuple[int, ...] = (DEPTH,)) -> list[Tensor]:
        """(B, H, W, 3) uint8 -> the normalised (B, H/14 * W/14, 384) patch tokens after each of `layers`."""
        tokens, outputs = self._embed(images), []
        for index in range(max(layers)):
            tokens = self._block(tokens, f"encoder.layer.{index}")
            if index + 1 in layers:
                outputs.append(F.layer_norm(tokens[:, 1:], [WIDTH], *self._pair("layernorm"), eps=1e-6))
        return outputs
