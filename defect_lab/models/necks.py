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
from defect_lab.models.detector import scale_channels

_upsample = partial(F.interpolate, scale_factor=2.0, mode="nearest")


def _join(*maps: Tensor) -> Tensor:
    return torch.cat(maps, dim=1)


class ElanNeck(nn.Module):
    """YOLOv7's neck.

    `p4_skip` also feeds the backbone's P4 to the bottom-up P4 node, which makes it the
    de-weighted BiFPN of EFC-YOLO.
    """

    def __init__(self, in_channels: Sequence[int], width: float, p4_skip: bool = False) -> None:
        super().__init__()
        in3, in4, in5 = in_channels
        c3, c4, c5 = (scale_channels(channels, width) for channels in (128, 256, 512))
        self.p4_skip = p4_skip
        self.out_channels = (2 * c3, 2 * c4, 2 * c5)
        self.reduce5 = ConvNormAct(in5, c4)
        self.lateral4 = ConvNormAct(in4, c4)
        self.top_down4 = Elan(2 * c4, c4, wide=True)
        self.reduce4 = ConvNormAct(c4, c3)
        self.lateral3 = ConvNormAct(in3, c3)
        self.top_down3 = Elan(2 * c3, c3, wide=True)
        self.down3 = MaxPoolDown(c3, 2 * c3)
        self.bottom_up4 = Elan(2 * c3 + c4 + (c4 if p4_skip else 0), c4, wide=True)
        self.down4 = MaxPoolDown(c4, 2 * c4)
        self.bottom_up5 = Elan(2 * c4 + in5, c5, wide=True)
        self.outputs = nn.ModuleList(RepConv(channels, 2 * channels) for channels in (c3, c4, c5))

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        lateral4 = self.lateral4(p4)
        middle4 = self.top_down4(_join(lateral4, _upsample(self.reduce5(p5))))
        out3 = self.top_down3(_join(self.lateral3(p3), _upsample(self.reduce4(middle4))))
        skips = [lateral4] if self.p4_skip else []
        out4 = self.bottom_up4(_join(self.down3(out3), middle4, *skips))
        out5 = self.bottom_up5(_join(self.down4(out4), p5))
        return [conv(x) for conv, x in zip(self.outputs, (out3, out4, out5), strict=True)]


class GelanNeck(nn.Module):
    """YOLOv9c's neck."""

    def __init__(self, in_channels: Sequence[int], width: float) -> None:
        super().__init__()
        in3, in4, in5 = in_channels
        narrow, wide = scale_channels(256, width), scale_channels(512, width)
        self.out_channels = (narrow, wide, wide)
        self.top_down4 = Gelan(in5 + in4, wide)
        self.top_down3 = Gelan(wide + in3, narrow)
        self.down3 = AverageDown(narrow, narrow)
        self.bottom_up4 = Gelan(narrow + wide, wide)
        self.down4 = AverageDown(wide, wide)
        self.bottom_up5 = Gelan(wide + in5, wide)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        middle4 = self.top_down4(_join(_upsample(p5), p4))
        out3 = self.top_down3(_join(_upsample(middle4), p3))
        out4 = self.bottom_up4(_join(self.down3(out3), middle4))
        return [out3, out4, self.bottom_up5(_join(self.down4(out4), p5))]
