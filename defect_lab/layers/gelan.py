"""Generalised ELAN (RepNCSPELAN4), from "YOLOv9" (Wang, Yeh and Liao, 2024)."""

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.layers.rep_conv import RepConv


class RepResidual(nn.Module):
    """A RepConv and a 3×3, added to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.rep = RepConv(channels, channels)
        self.conv = ConvNormAct(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(self.rep(x))


class RepCsp(nn.Module):
    """A cross-stage block: half of the width passes through residual units, half bypasses them."""

    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        half = channels // 2
        self.entry = ConvNormAct(channels, half)
        self.bypass = ConvNormAct(channels, half)
        self.merge = ConvNormAct(2 * half, channels)
        self.units = nn.Sequential(*(RepResidual(half) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.units(self.entry(x)), self.bypass(x)], dim=1))


class Gelan(nn.Module):
    """Splits its input, chains two cross-stage blocks on one half, and merges all four maps.

    `hidden` defaults to half of the narrower side, which gives every width of YOLOv9c's backbone.
    """

    def __init__(
        self, in_channels: int, out_channels: int, hidden: int | None = None, depth: int = 1
    ) -> None:
        super().__init__()
        hidden = hidden or min(in_channels, out_channels) // 2
        self.entry = ConvNormAct(in_channels, 2 * hidden)
        self.chain = nn.ModuleList(
            nn.Sequential(RepCsp(hidden, depth), ConvNormAct(hidden, hidden, 3)) for _ in range(2)
        )
        self.merge = ConvNormAct(4 * hidden, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        taps = [self.entry(x)]
        x = taps[0].chunk(2, dim=1)[1]
        for link in self.chain:
            x = link(x)
            taps.append(x)
        return self.merge(torch.cat(taps, dim=1))
