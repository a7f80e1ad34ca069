"""GAM, from "Global Attention Mechanism" (Liu, Shao and Hoffmann, 2021)."""

import math

from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct


class Gam(nn.Module):
    """A per-pixel perceptron gate, then a gate of two 7×7s, grouped to fit EFC-YOLO's counts."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = channels // 4
        groups = math.gcd(hidden, 4)
        self.channel_gate = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1), nn.Sigmoid()
        )
        self.spatial_gate = nn.Sequential(
            ConvNormAct(channels, hidden, 7, groups=groups, activation=nn.ReLU),
            ConvNormAct(hidden, channels, 7, groups=groups, activation=nn.Sigmoid),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.channel_gate(x)
        return x * self.spatial_gate(x)
