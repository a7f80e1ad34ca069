"""PyConv, from "Pyramidal Convolution" (Duta et al., 2020), as EPSC-YOLO downsamples with it."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from defect_lab.layers.conv import batch_norm


class PyConv(nn.Module):
    """Stride-2 convolutions of several sizes side by side, then batch norm and SiLU.

    Each level is (kernel size, groups, divisor) and gives `out_channels / divisor` outputs.
    """

    def __init__(
        self, in_channels: int, out_channels: int, levels: Sequence[tuple[int, int, int]]
    ) -> None:
        super().__init__()
        self.levels = nn.ModuleList()
        for kernel_size, groups, divisor in levels:
            outputs = out_channels // divisor
            groups = math.gcd(groups, in_channels, outputs)
            self.levels.append(
                nn.Conv2d(
                    in_channels, outputs, kernel_size, 2, kernel_size // 2, 1, groups, bias=False
                )
            )
        self.norm: nn.Module = batch_norm(out_channels)
        self.act = nn.SiLU()

    def forward(self, x: Tensor) -> Tensor:
        return self.act(self.norm(torch.cat([level(x) for level in self.levels], dim=1)))

    def fold(self) -> nn.Module:
        norm, start = dict(self.norm.state_dict()), 0
        for conv in self.levels if norm else ():
            assert isinstance(conv, nn.Conv2d)
            share = slice(start, start + conv.out_channels)
            mean, variance, scale, shift = (
                norm[name][share] for name in ("running_mean", "running_var", "weight", "bias")
            )
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight, None, mean, variance, batch_norm.keywords["eps"], scale, shift
            )
            start = share.stop
        self.norm = nn.Identity()
        return self


def pyconv3(in_channels: int, out_channels: int) -> PyConv:
    return PyConv(in_channels, out_channels, [(3, 1, 4), (5, 4, 4), (7, 8, 2)])


def pyconv2(in_channels: int, out_channels: int) -> PyConv:
    return PyConv(in_channels, out_channels, [(3, 1, 2), (5, 4, 2)])
