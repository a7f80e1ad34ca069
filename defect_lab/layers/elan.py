"""Efficient layer aggregation, from "YOLOv7" (Wang, Bochkovskiy and Liao, 2023)."""

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct


class Elan(nn.Module):
    """Two 1×1 branches, a chain of four 3×3s on the second, and a merge of the tapped outputs.

    The backbone form taps every second link of the chain. The `wide` form (ELAN-W, in the neck)
    taps every link, and so does the `tiny` form, whose chain has two.
    """

    def __init__(
        self, in_channels: int, out_channels: int, wide: bool = False, tiny: bool = False
    ) -> None:
        super().__init__()
        hidden = out_channels // (1 if wide else 2 if tiny else 4)
        link, links = hidden // 2 if wide else hidden, 2 if tiny else 4
        self.tap_every = 1 if wide or tiny else 2
        self.bypass = ConvNormAct(in_channels, hidden)
        self.entry = ConvNormAct(in_channels, hidden)
        self.chain = nn.ModuleList(ConvNormAct(c, link, 3) for c in (hidden, *[link] * (links - 1)))
        self.merge = ConvNormAct(2 * hidden + links // self.tap_every * link, out_channels)

    def forward(self, x: Tensor) -> Tensor:
        taps = [self.bypass(x), self.entry(x)]
        x = taps[-1]
        for position, conv in enumerate(self.chain, start=1):
            x = conv(x)
            if position % self.tap_every == 0:
                taps.append(x)
        return self.merge(torch.cat(taps[::-1], dim=1))
