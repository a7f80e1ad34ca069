"""EMA, from "Efficient Multi-Scale Attention Module with Cross-Spatial Learning" (2023)."""

from torch import Tensor, nn

from defect_lab.layers.conv import dense
from defect_lab.layers.coordinate_attention import axis_means, split_axes


class EmaAttention(nn.Module):
    """Gates each pixel of each channel group. All groups share their weights.

    Narrow networks get fewer than `groups` groups, so that each keeps at least four channels.
    """

    def __init__(self, channels: int, groups: int = 32) -> None:
        super().__init__()
        most = max(1, min(groups, channels // 4))
        self.groups = max(count for count in range(1, most + 1) if channels % count == 0)
        group_width = channels // self.groups
        self.axis_gate = nn.Conv2d(group_width, group_width, 1)
        self.norm = nn.GroupNorm(group_width, group_width)
        self.local = nn.Conv2d(group_width, group_width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        grouped = x.contiguous().view(batch * self.groups, -1, height, width)
        rows, columns = split_axes(self.axis_gate(axis_means(grouped)).sigmoid(), height)
        gated = self.norm(grouped * rows * columns)
        local = self.local(grouped)
        weights = _channel_weights(gated) * local + _channel_weights(local) * gated
        attended = grouped * weights.sum(dim=1, keepdim=True).sigmoid()
        # Handing on a channels-first map would slow every convolution after this one.
        return dense(attended.reshape(x.shape))


def _channel_weights(x: Tensor) -> Tensor:
    return x.mean(dim=(2, 3), keepdim=True).softmax(dim=1)
