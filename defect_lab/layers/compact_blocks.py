"""The depthwise blocks of "YOLOv10: Real-Time End-to-End Object Detection" (2024)."""

from collections import OrderedDict

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, depthwise_conv
from defect_lab.layers.rep_conv import RepConv


def decoupled_down(in_channels: int, out_channels: int) -> nn.Module:
    """SCDown: a 1×1 changes the width, and a depthwise 3×3 the resolution."""
    strided = ConvNormAct(out_channels, out_channels, 3, 2, out_channels, nn.Identity)
    return nn.Sequential(OrderedDict(widen=ConvNormAct(in_channels, out_channels), strided=strided))


def separable_conv(in_channels: int, out_channels: int) -> nn.Module:
    return nn.Sequential(depthwise_conv(in_channels), ConvNormAct(in_channels, out_channels))


class InvertedUnit(nn.Module):
    """CIB: depthwise and pointwise convolutions in turn, twice as wide in the middle."""

    def __init__(self, channels: int, large_kernel: bool = False) -> None:
        super().__init__()
        wide = 2 * channels
        self.steps = nn.Sequential(
            depthwise_conv(channels),
            ConvNormAct(channels, wide),
            RepConv(wide, wide, groups=wide, sizes=(7, 3))
            if large_kernel
            else depthwise_conv(wide),
            ConvNormAct(wide, channels),
            depthwise_conv(channels),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.steps(x)
