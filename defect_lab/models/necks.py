"""Necks: a top-down pass, then a bottom-up pass, over P3, P4 and P5."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct
from defect_lab.layers.downsample import AverageDown, MaxPoolDown
from defect_lab.layers.elan import Elan
from defect_lab.layers.gelan import Gelan
from defect_lab.layers.rep_conv import RepConv
from defect_lab.models.detector import BlockFactory, scale_channels

upsample = partial(F.interpolate, scale_factor=2.0, mode="nearest")


def join(*maps: Tensor) -> Tensor:
    return torch.cat(maps, dim=1)


class PlainNeck(nn.Module):
    """The neck of YOLOv8 to YOLOv10: each node joins two maps as they are.

    `nodes` and `downs` are in the order in which they run.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: Sequence[int],
        nodes: Sequence[BlockFactory],
        downs: Sequence[BlockFactory],
        down_widths: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        (in3, in4, in5), (c3, c4, c5) = in_channels, out_channels
        down3, down4 = down_widths or (c3, c4)
        self.out_channels = (c3, c4, c5)
        self.top_down4 = nodes[0](in5 + in4, c4)
        self.top_down3 = nodes[1](c4 + in3, c3)
        self.down3 = downs[0](c3, down3)
        self.bottom_up4 = nodes[2](down3 + c4, c4)
        self.down4 = downs[1](c4, down4)
        self.bottom_up5 = nodes[3](down4 + in5, c5)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        middle4 = self.top_down4(join(upsample(p5), p4))
        out3 = self.top_down3(join(upsample(middle4), p3))
        out4 = self.bottom_up4(join(self.down3(out3), middle4))
        return [out3, out4, self.bottom_up5(join(self.down4(out4), p5))]


class GelanNeck(PlainNeck):
    """YOLOv9c's neck."""

    def __init__(self, in_channels: Sequence[int], width: float) -> None:
        widths = [scale_channels(channels, width) for channels in (256, 512, 512)]
        super().__init__(in_channels, widths, [Gelan] * 4, [AverageDown] * 2)


class LateralNeck(nn.Module):
    """The neck of YOLOv4 and YOLOv7: 1×1s narrow what the top-down nodes join.

    `p4_skip` also feeds the backbone's P4 to the bottom-up P4 node. With `weighted`, that node's
    inputs get learned shares.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        widths: Sequence[int],
        node: BlockFactory,
        down: BlockFactory,
        output: BlockFactory,
        p4_skip: bool = False,
        weighted: bool = False,
    ) -> None:
        super().__init__()
        (in3, in4, in5), (c3, c4, c5) = in_channels, widths
        self.p4_skip = p4_skip
        self.out_channels = (2 * c3, 2 * c4, 2 * c5)
        self.reduce5 = ConvNormAct(in5, c4)
        self.lateral4 = ConvNormAct(in4, c4)
        self.top_down4 = node(2 * c4, c4)
        self.reduce4 = ConvNormAct(c4, c3)
        self.lateral3 = ConvNormAct(in3, c3)
        self.top_down3 = node(2 * c3, c3)
        self.down3 = down(c3, 2 * c3)
        self.shares = nn.Parameter(torch.ones(2 + p4_skip)) if weighted else None
        self.bottom_up4 = node(2 * c3 + c4 + (c4 if p4_skip else 0), c4)
        self.down4 = down(c4, 2 * c4)
        self.bottom_up5 = node(2 * c4 + in5, c5)
        self.outputs = nn.ModuleList(output(channels, 2 * channels) for channels in widths)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        lateral4 = self.lateral4(p4)
        middle4 = self.top_down4(join(lateral4, upsample(self.reduce5(p5))))
        out3 = self.top_down3(join(self.lateral3(p3), upsample(self.reduce4(middle4))))
        inputs4 = [self.down3(out3), middle4, *[lateral4] * self.p4_skip]
        if self.shares is not None:
            shares = self.shares.relu() / (self.shares.relu().sum() + 1e-4)
            inputs4 = [x * share for x, share in zip(inputs4, shares, strict=True)]
        out4 = self.bottom_up4(join(*inputs4))
        out5 = self.bottom_up5(join(self.down4(out4), p5))
        return [conv(x) for conv, x in zip(self.outputs, (out3, out4, out5), strict=True)]


class ElanNeck(LateralNeck):
    """YOLOv7's neck. `p4_skip` makes it the de-weighted BiFPN of EFC-YOLO."""

    def __init__(
        self,
        in_channels: Sequence[int],
        width: float,
        p4_skip: bool = False,
        weighted: bool = False,
    ) -> None:
        widths = [scale_channels(channels, width) for channels in (128, 256, 512)]
        node = partial(Elan, wide=True)
        super().__init__(in_channels, widths, node, MaxPoolDown, RepConv, p4_skip, weighted)
