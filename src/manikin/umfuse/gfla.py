"""GFLA (Ren et al., CVPR 2020): a global flow, and local attention round the places that it points to."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.umfuse.backbone import Backbone, Blend, Cells, Warping
from manikin.umfuse.blocks import Norm, Residual, UNet, conv, displaced, leaky, resized, silent
from manikin.umfuse.config import UMFuseConfig
from manikin.umfuse.inputs import Channels

STRIDES, KERNELS = (4, 8), (5, 3)
"""The scales at which attention works, and the side of its patches there."""


class FlowNet(nn.Module):
    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__()
        self.reach, self.body = config.reach, UNet(sum(Channels.of(config)), config.flow_widths, 4 // config.patch)
        self.heads = nn.ModuleList(silent(width, 3, 3) for width in config.flow_widths[:2])

    def forward(self, cells: Cells) -> Warping:
        """The maps hold, for each scale, the flow in that grid's pixels and the mask."""
        maps, features = [], self.body(torch.cat([cells.photo, cells.pose, cells.target], 1))
        for head, x, stride in zip(self.heads, features, STRIDES, strict=False):
            flow, mask = head(leaky(x)).float().split([2, 1], 1)
            maps.append(torch.cat([flow.tanh() * self.reach / stride, mask.sigmoid()], 1))
        flow = F.interpolate(maps[0][:, :2] * STRIDES[0], scale_factor=STRIDES[0], mode="bilinear")
        return Warping(flow, flow, maps)


class LocalAttention(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        hidden, self.kernel = min(width, 128), kernel
        self.source, self.scores = conv(width * kernel**2, hidden, 1), conv(hidden, kernel**2, 1)
        self.target = nn.Conv2d(width, hidden, kernel, padding=kernel // 2, padding_mode="replicate")

    def forward(self, source: Tensor, target: Tensor, flow: Tensor) -> Tensor:
        """Each pixel's whole patch follows that pixel's flow, which warping once and unfolding would not give."""
        offsets = itertools.product(range(-(self.kernel // 2), self.kernel // 2 + 1), repeat=2)
        source = source.float().contiguous()
        patch = torch.stack([displaced(source, flow + flow.new_tensor(at)[:, None, None]) for at in offsets], 1)
        weights = self.scores(leaky(self.source(patch.flatten(1, 2)) + self.target(target))).softmax(1)
        return (patch * weights[:, :, None]).sum(1).to(target.dtype)


def _encoder(inputs: int, config: UMFuseConfig) -> nn.ModuleList:
    sizes, strides = itertools.pairwise([inputs, *config.gfla_widths]), (2 // config.patch, 2, 2)
    return nn.ModuleList(
        nn.Sequential(conv(a, b, 2 + stride, stride), Norm(config.prior), nn.LeakyReLU(0.2), conv(b, b))
        for (a, b), stride in zip(sizes, strides, strict=True)
    )


class GFLA(Backbone):
    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__(config)
        channels, widths, self.prior = Channels.of(config), config.gfla_widths, config.prior
        self.flow = FlowNet(config)
        self.source = _encoder(channels.picture + channels.pose * config.prior, config)
        self.target = _encoder(channels.target + channels.picture * config.prior, config)
        self.attention = nn.ModuleList(LocalAttention(*pair) for pair in zip(widths[1:], KERNELS, strict=True))
        self.decoder = nn.ModuleList(
            nn.Sequential(Residual(b), Norm(config.prior), nn.LeakyReLU(0.2), conv(b, a))
            for a, b in itertools.pairwise([widths[0], *widths])
        )
        self.colour = silent(widths[0], 4 * self.outputs, 3)

    def draw(self, cells: Cells, warped: Cells, warping: Warping, blend: Blend, noise: Tensor) -> Tensor:
        """The attended features and their masks are what is fused, at each scale."""
        photos = len(cells.photo) // len(noise)
        source = torch.cat([cells.photo, *[cells.pose] * self.prior], 1)
        x = torch.cat([cells.target, *[cells.fill] * self.prior], 1)[::photos]
        sources, targets = [source := block(source) for block in self.source], [x := block(x) for block in self.target]
        for level in (2, 1):
            flow, mask = warping.maps[level - 1].split([2, 1], 1)
            attended = self.attention[level - 1](sources[level], x.repeat_interleave(photos, 0), flow)
            x = self.decoder[level](x.lerp(blend(attended), blend(mask.to(x.dtype))))
            x = resized(x, targets[level - 1].shape[2:])
        if self.prior:  # paint must fit the layers to the pixel
            x = x + blend(sources[0]) + targets[0]
        return F.pixel_shuffle(self.colour(leaky(self.decoder[0](x))), 2)
