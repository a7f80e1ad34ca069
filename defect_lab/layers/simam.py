"""SimAM, from "A Simple, Parameter-Free Attention Module" (Yang et al., 2021)."""

from torch import Tensor, nn


class SimAm(nn.Module):
    """Gates each value by how far it lies from its channel's mean."""

    def __init__(self, channels: int) -> None:
        super().__init__()

    def forward(self, x: Tensor) -> Tensor:
        distance = (x - x.mean(dim=(2, 3), keepdim=True)).square()
        variance = distance.sum(dim=(2, 3), keepdim=True) / max(x.shape[2] * x.shape[3] - 1, 1)
        return x * (distance / (4 * (variance + 1e-4)) + 0.5).sigmoid()
