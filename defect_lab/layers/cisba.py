"""CISBA, from EPSC-YOLO (Scientific Reports, 2025, doi:10.1038/s41598-025-91930-z)."""

from torch import Tensor, nn

from defect_lab.layers.cbam import ChannelGate, SpatialGate
from defect_lab.layers.involution import Involution


class Cisba(nn.Module):
    """A channel gate, an involution and a spatial gate, each with a residual."""

    def __init__(self, channels: int, kernel_size: int = 3) -> None:
        super().__init__()
        self.channel_gate = ChannelGate(channels)
        self.involution = Involution(channels, kernel_size)
        self.spatial_gate = SpatialGate()

    def forward(self, x: Tensor) -> Tensor:
        mixed = x + self.involution(x * (1 + self.channel_gate(x)))
        return mixed * (1 + self.spatial_gate(mixed))
