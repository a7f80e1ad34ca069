"""ECA, from "Efficient Channel Attention for Deep Convolutional Neural Networks" (2020)."""

import math

from torch import Tensor, nn


class Eca(nn.Module):
    """Gates each channel by the means of its neighbouring channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        size = int((math.log2(channels) + 1) / 2) | 1
        self.conv = nn.Conv1d(1, 1, size, padding=size // 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.conv(x.mean(dim=(2, 3))[:, None]).sigmoid()[:, 0, :, None, None]
