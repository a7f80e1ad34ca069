"""Generalised ELAN (RepNCSPELAN4), from "YOLOv9" (Wang, Yeh and Liao, 2024)."""

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.layers.cross_stage import ChainedStage, CrossStage
from defect_lab.layers.rep_conv import RepConv


class RepResidual(nn.Module):
    """A RepConv and a 3×3, added to their input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.rep = RepConv(channels, channels)
        self.conv = ConvNormAct(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(self.rep(x))


class Gelan(ChainedStage):
    """A chain of two links, each a cross-stage block of `depth` units and a 3×3."""

    def __init__(self, in_channels: int, out_channels: int, depth: int = 1) -> None:
        def link(hidden: int) -> nn.Module:
            block = CrossStage(hidden, hidden, RepResidual, depth)
            return nn.Sequential(block, ConvNormAct(hidden, hidden, 3))

        super().__init__(in_channels, out_channels, link, 2, min(in_channels, out_channels) // 2)
