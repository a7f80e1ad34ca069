"""The two-branch downsampling blocks of YOLOv7 (MP) and YOLOv9 (ADown)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct, strided_conv


class MaxPoolDown(nn.Module):
    """Half of the output is max-pooled, half comes from a strided convolution."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        half = out_channels // 2
        self.pooled = ConvNormAct(in_channels, half)
        self.reduce = ConvNormAct(in_channels, half)
        self.strided = strided_conv(half, half)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.strided(self.reduce(x)), self.pooled(F.max_pool2d(x, 2))], dim=1)


class AverageDown(nn.Module):
    """Smooths, then strides over one half of the channels and max-pools the other."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.strided = strided_conv(in_channels // 2, out_channels // 2)
        self.pooled = ConvNormAct(in_channels // 2, out_channels // 2)

    def forward(self, x: Tensor) -> Tensor:
        first, second = F.avg_pool2d(x, 2, stride=1).chunk(2, dim=1)
        second = F.max_pool2d(second, 3, stride=2, padding=1)
        return torch.cat([self.strided(first), self.pooled(second)], dim=1)
