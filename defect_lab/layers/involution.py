"""Involution, from "Involution: Inverting the Inherence of Convolution" (Li et al., 2021)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct


class Involution(nn.Module):
    """Filters each pixel with kernels generated from that pixel, one for every 16 channels."""

    def __init__(self, channels: int, kernel_size: int = 3) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.groups = channels // math.gcd(channels, 16)
        self.reduce = ConvNormAct(channels, channels // 4, activation=nn.ReLU)
        self.generate = nn.Conv2d(channels // 4, self.groups * kernel_size**2, 1)

    def forward(self, x: Tensor) -> Tensor:
        # Shifted views in channels-last order, since unfolding would copy the map k² times.
        size, (height, width) = self.kernel_size, x.shape[2:]
        kernels = self._by_group(self.generate(self.reduce(x))).split(1, dim=4)
        padded = self._by_group(F.pad(x, [size // 2] * 4))
        total = torch.zeros_like(self._by_group(x))
        for tap, weight in enumerate(kernels):
            top, left = divmod(tap, size)
            total = total + weight * padded[:, top : top + height, left : left + width]
        return total.flatten(3).permute(0, 3, 1, 2)

    def _by_group(self, x: Tensor) -> Tensor:
        """(N, C, H, W) to (N, H, W, groups, C / groups)."""
        return x.permute(0, 2, 3, 1).unflatten(3, (self.groups, -1))
