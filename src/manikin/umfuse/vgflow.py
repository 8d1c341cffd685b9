"""VGFlow (Jain et al., CVPR 2023): visible and invisible flows, two encoders, and a style-modulated decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manikin.umfuse.backbone import Backbone, Blend, Cells, Warping
from manikin.umfuse.blocks import Norm, ResNet, UNet, conv, leaky, resized, silent
from manikin.umfuse.config import UMFuseConfig
from manikin.umfuse.inputs import Channels

_UP = 4  # flows are found at a quarter of the picture's size


class GatedAggregation(nn.Module):
    """A ConvGRU that merges a pyramid of flows, from coarse to fine (ZFlow)."""

    def __init__(self, width: int = 14) -> None:
        super().__init__()
        self.gates, self.proposal, self.out = conv(width + 2, 2 * width), conv(width + 2, width), silent(width, 2)

    def forward(self, flows: list[Tensor]) -> Tensor:
        size = flows[0].shape[2:]
        state = flows[0].new_zeros(len(flows[0]), *size, self.out.in_channels).movedim(3, 1)
        for flow in (resized(flow, size) for flow in reversed(flows)):
            update, reset = self.gates(torch.cat([state, flow], 1)).sigmoid().chunk(2, 1)
            state = state.lerp(self.proposal(torch.cat([reset * state, flow], 1)).tanh(), update)
        return self.out(state)


def convex_upsampled(flow: Tensor, logits: Tensor) -> Tensor:
    """Each fine pixel as a softmax mix of its 3x3 coarse neighbours (RAFT). `logits` is (N, 9 * 16, h, w)."""
    count, channels, height, width = flow.shape
    shares = logits.float().contiguous().view(count, 9, 1, _UP**2, height, width).softmax(1).unbind(1)
    padded = F.pad(flow.float().contiguous(), (1, 1, 1, 1), "replicate")[:, :, None]
    mixed = flow.new_zeros((), dtype=torch.float32)
    for number, share in enumerate(shares):
        mixed = mixed.addcmul(share, padded[..., number // 3 :, number % 3 :][..., :height, :width])
    return F.pixel_shuffle(mixed.view(count, channels * _UP**2, height, width), _UP)


class FlowNet(nn.Module):
    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__()
        channels, widths = Channels.of(config), config.flow_widths
        self.reach, self.prior = config.reach, config.prior
        self.body = UNet(sum(channels) + channels.picture * config.prior, widths, _UP // config.patch)
        self.pyramids = nn.ModuleList(conv(width, 4, 1) for width in widths)
        self.visible, self.invisible = GatedAggregation(), GatedAggregation()
        self.shares, self.visibility = silent(widths[0], 9 * _UP**2), silent(widths[0], 3)

    def forward(self, cells: Cells) -> Warping:
        given = cells if self.prior else (cells.photo, cells.pose, cells.target)
        features = [leaky(x) for x in self.body(torch.cat(given, 1))]
        levels = [head(x) for head, x in zip(self.pyramids, features, strict=True)]
        flows = torch.cat([self.visible([x[:, :2] for x in levels]), self.invisible([x[:, 2:] for x in levels])], 1)
        visible, invisible = convex_upsampled(self.reach * flows.float().tanh(), self.shares(features[0])).chunk(2, 1)
        return Warping(visible, invisible, [self.visibility(features[0])])  # logits: background, visible, invisible


class Modulated(nn.Module):
    """A convolution whose input is scaled and shifted, pixel by pixel, by the texture (Pose with Style)."""

    def __init__(self, width: int, local: bool) -> None:
        super().__init__()
        hidden = min(width, 128)
        self.scale, self.shift = (
            nn.Sequential(conv(width, hidden, 1), nn.ReLU(), conv(hidden, width, 1)) for _ in "ab"
        )
        self.conv, self.norm, self.grain = conv(width, width), Norm(local), nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor, texture: Tensor, noise: Tensor) -> Tensor:
        x = self.norm(self.conv(self.shift(texture).addcmul(x, 1 + self.scale(texture))))
        return leaky(x.addcmul(noise.to(x.dtype), self.grain.to(x.dtype)[:, None, None]))


class VGFlow(Backbone):
    def __init__(self, config: UMFuseConfig) -> None:
        super().__init__(config)
        channels, widths, self.patch = Channels.of(config), config.widths, config.patch
        self.flow, self.prior = FlowNet(config), config.prior
        # A prior's poses are dense, and tell the texture encoder more than joints could.
        dense = (channels.pose + channels.target) * config.prior
        self.texture_encoder = UNet(2 * channels.picture + 3 + dense, widths)
        self.pose_encoder = ResNet(channels.pose + channels.target, [widths[0], widths[-1]], 8 // self.patch)
        self.widen = nn.ModuleList(conv(b, a, 1) for a, b in zip(widths, [*widths[1:], widths[-1]], strict=True))
        self.layers = nn.ModuleList(nn.ModuleList(Modulated(w, config.prior) for _ in "ab") for w in widths)
        self.colours = nn.ModuleList(
            silent(width, self.outputs * (self.patch**2 if level == 0 else 1)) for level, width in enumerate(widths)
        )

    def draw(self, cells: Cells, warped: Cells, warping: Warping, blend: Blend, noise: Tensor) -> Tensor:
        poses = torch.cat([cells.pose, cells.target], 1)
        visibility = resized(warping.maps[0].softmax(1).to(poses.dtype), poses.shape[2:])
        textures = self.texture_encoder(torch.cat([warped.photo, warped.fill, visibility, *[poses] * self.prior], 1))
        x, coarse = blend(self.pose_encoder(poses)[-1]), noise.new_zeros(len(noise), self.outputs, 1, 1)
        for level in reversed(range(len(textures))):
            texture, step = blend(textures[level]), self.patch << level
            x = resized(self.widen[level](x), texture.shape[2:])
            for number, layer in enumerate(self.layers[level].children()):
                x = layer(x, texture, noise[:, number, None, ::step, ::step])
            colour = F.pixel_shuffle(self.colours[level](x), self.patch if level == 0 else 1)
            coarse = resized(coarse, colour.shape[2:]) + colour
        return coarse
