"""Spatial pyramid pooling, as YOLOv7 (SPPCSPC) and YOLOv9 (SPPELAN) wrap it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from defect_lab.layers.conv import ConvNormAct


def pool_pyramid(x: Tensor) -> Tensor:
    """`x` beside its 5, 9 and 13 pixel max-pools, which three chained 5×5 pools give cheaply."""
    maps = [x]
    for _ in range(3):
        maps.append(F.max_pool2d(maps[-1], 5, stride=1, padding=2))
    return torch.cat(maps, dim=1)


class SppCsp(nn.Module):
    """The pyramid between two stacks of convolutions, with a cross-stage bypass."""

    def __init__(self, in_channels: int, out_channels: int, hidden: int | None = None) -> None:
        super().__init__()
        hidden = hidden or out_channels
        self.bypass = ConvNormAct(in_channels, hidden)
        self.before = nn.Sequential(
            ConvNormAct(in_channels, hidden),
            ConvNormAct(hidden, hidden, 3),
            ConvNormAct(hidden, hidden),
        )
        self.after = nn.Sequential(ConvNormAct(4 * hidden, hidden), ConvNormAct(hidden, hidden, 3))
        self.merge = ConvNormAct(2 * hidden, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        pooled = self.after(pool_pyramid(self.before(x)))
        return self.merge(torch.cat([pooled, self.bypass(x)], dim=1))


class SppElan(nn.Module):
    """The pyramid at half width between two 1×1s."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        hidden = out_channels // 2
        self.entry = ConvNormAct(in_channels, hidden)
        self.merge = ConvNormAct(4 * hidden, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(pool_pyramid(self.entry(x)))
