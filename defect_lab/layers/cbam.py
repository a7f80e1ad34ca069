"""CBAM, from "Convolutional Block Attention Module" (Woo et al., 2018)."""

import torch
from torch import Tensor, nn


class ChannelGate(nn.Module):
    """(N, C, H, W) to one weight in 0–1 per channel, (N, C, 1, 1)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 16, 1)
        self.perceptron = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(hidden, channels, 1, bias=False),
        )

    def forward(self, x: Tensor) -> Tensor:
        mean, peak = x.mean(dim=(2, 3), keepdim=True), x.amax(dim=(2, 3), keepdim=True)
        return (self.perceptron(mean) + self.perceptron(peak)).sigmoid()


class SpatialGate(nn.Module):
    """(N, C, H, W) to one weight in 0–1 per pixel, (N, 1, H, W)."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        summary = torch.cat([x.mean(dim=1, keepdim=True), x.amax(dim=1, keepdim=True)], dim=1)
        return self.conv(summary).sigmoid()


class Cbam(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel_gate, self.spatial_gate = ChannelGate(channels), SpatialGate()

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.channel_gate(x)
        return x * self.spatial_gate(x)
