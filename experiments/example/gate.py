"""A block of your own. Copy this folder's content into your workspace's `experiments/`."""

from torch import Tensor, nn


class Gate(nn.Module):
    """Weighs each channel by what the whole map holds."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.conv(x.mean(dim=(2, 3), keepdim=True)).sigmoid()
