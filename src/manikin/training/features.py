"""The frozen networks whose features the perceptual and style losses compare."""

from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from manikin.core.errors import WeightsError
from manikin.perception.backbone import normalise

FeatureName = Literal["vgg19", "resnet18", "random"]
RESNET, REVISION = "microsoft/resnet-18", "65a5785d9156231087c481e0c7dd33a5ff6f7e3e"


def _resnet(pretrained: bool) -> list[nn.Module]:
    from transformers import ResNetConfig, ResNetForImageClassification, ResNetModel

    if not pretrained:
        network = ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[8] * 3, depths=[1] * 3, layer_type="basic"))
    else:
        try:
            network = ResNetForImageClassification.from_pretrained(RESNET, revision=REVISION).resnet
        except OSError as error:
            raise WeightsError(f"Cannot download {RESNET} (47 MB). Go online for the first run.") from error
    for layer in [layer for layer in network.eval().modules() if hasattr(layer, "normalization")]:
        layer.convolution, layer.normalization = (
            fuse_conv_bn_eval(layer.convolution, layer.normalization),
            nn.Identity(),
        )
    stem, stages = network.embedder, network.encoder.stages
    return [stem.embedder, nn.Sequential(stem.pooler, stages[0]), stages[1], stages[2]]


def _vgg19() -> list[nn.Module]:
    """Up to relu1_1, relu2_1 and so on to relu5_1."""
    try:
        from torchvision.models import vgg19
    except ImportError as error:
        raise WeightsError("The paper preset's losses need VGG-19. Install manikin[paper].") from error
    layers = vgg19(weights="IMAGENET1K_V1").features
    return [layers[start:end] for start, end in ((0, 2), (2, 7), (7, 12), (12, 21), (21, 30))]


class Features(nn.Module):
    """(B, 3, H, W) from 0 to 1 -> features at halving sizes. `random` is a small untrained ResNet, for tests."""

    def __init__(self, name: FeatureName) -> None:
        super().__init__()
        self.stages = nn.ModuleList(_vgg19() if name == "vgg19" else _resnet(name == "resnet18"))
        self.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.widths = tuple(x.shape[1] for x in self(torch.zeros(1, 3, 32, 32)))

    def forward(self, images: Tensor) -> list[Tensor]:
        x = normalise(255 * images.movedim(1, 3).contiguous())
        return [x := stage(x) for stage in self.stages]


@cache
def _lpips(device: torch.device) -> nn.Module:
    try:
        from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity
    except ImportError as error:
        raise WeightsError("The paper preset's losses need LPIPS. Install manikin[paper].") from error
    return LearnedPerceptualImagePatchSimilarity("vgg").net.to(device)


def lpips(drawn: Tensor, wanted: Tensor) -> Tensor:
    """Of (B, 3, H, W) pictures from -1 to 1."""
    return _lpips(drawn.device)(drawn, wanted).mean()
