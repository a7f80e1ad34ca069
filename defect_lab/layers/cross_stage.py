"""Cross-stage blocks ("CSPNet", Wang et al., 2020), and the plain unit that most of them repeat."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, dense

UnitFactory = Callable[[int], nn.Module]
"""Called with the channel count, which the unit keeps."""


class Bottleneck(nn.Module):
    """A convolution of `first_size` to `channels / squeeze`, then a 3×3 back."""

    def __init__(
        self, channels: int, first_size: int = 1, squeeze: int = 1, residual: bool = True
    ) -> None:
        super().__init__()
        self.residual = residual
        self.first = ConvNormAct(channels, channels // squeeze, first_size)
        self.second = ConvNormAct(channels // squeeze, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x))
        return x + y if self.residual else y


class CrossStage(nn.Module):
    """Half of the width passes through units, half bypasses them. YOLOv5 calls it C3."""

    def __init__(self, in_channels: int, out_channels: int, unit: UnitFactory, depth: int) -> None:
        super().__init__()
        half = out_channels // 2
        self.entry = ConvNormAct(in_channels, half)
        self.bypass = ConvNormAct(in_channels, half)
        self.merge = ConvNormAct(2 * half, out_channels)
        self.units = nn.Sequential(*(unit(half) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.units(self.entry(x)), self.bypass(x)], dim=1))


class ChainedStage(nn.Module):
    """Chains units on one half, and merges both halves and every link. YOLOv8 calls it C2f."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        unit: UnitFactory,
        depth: int,
        hidden: int | None = None,
    ) -> None:
        super().__init__()
        hidden = hidden or out_channels // 2
        self.entry = ConvNormAct(in_channels, 2 * hidden)
        self.chain = nn.ModuleList(unit(hidden) for _ in range(depth))
        self.merge = ConvNormAct((2 + depth) * hidden, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        bypass, chained = self.entry(x).chunk(2, dim=1)
        taps = [bypass, dense(chained)]
        for link in self.chain:
            taps.append(link(taps[-1]))
        return self.merge(torch.cat(taps, dim=1))
