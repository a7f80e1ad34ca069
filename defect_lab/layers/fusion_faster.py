"""Fusion-Faster, from "EFC-YOLO" (Sensors 23, 7619, 2023), built on FasterNet's PConv."""

from typing import Literal

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct


class PartialConv(nn.Module):
    """A bare 3×3 over the first quarter of the channels; the rest pass unchanged."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        quarter = max(channels // 4, 1)
        self.sizes = [quarter, channels - quarter]
        self.conv = nn.Conv2d(quarter, quarter, 3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        convolved, untouched = x.split(self.sizes, dim=1)
        return torch.cat([self.conv(convolved), untouched], dim=1)


class FusionFaster(nn.Module):
    """A cross-stage block around one residual PConv unit.

    The hidden width is half of the `input` (as the paper's text says) or half of the `output`
    (as its parameter counts suggest).
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        hidden_from: Literal["input", "output"] = "input",
    ) -> None:
        super().__init__()
        hidden = {"input": in_channels, "output": out_channels}[hidden_from] // 2
        self.entry = ConvNormAct(in_channels, hidden)
        self.bypass = ConvNormAct(in_channels, hidden)
        self.partial = PartialConv(hidden)
        self.expand = ConvNormAct(hidden, 2 * hidden)
        self.project = nn.Conv2d(2 * hidden, hidden, 1, bias=False)
        self.merge = ConvNormAct(2 * hidden, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        main = self.entry(x)
        main = main + self.project(self.expand(self.partial(main)))
        return self.merge(torch.cat([main, self.bypass(x)], dim=1))
