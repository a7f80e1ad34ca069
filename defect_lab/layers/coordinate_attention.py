"""Coordinate attention (Hou, Zhou and Feng, 2021) and EFC-YOLO's shortcut form of it."""

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct, batch_norm
from defect_lab.layers.folding import FoldableSequence


def axis_means(x: Tensor) -> Tensor:
    """Row means followed by column means: (N, C, H, W) to (N, C, H + W, 1)."""
    return torch.cat([x.mean(dim=3), x.mean(dim=2)], dim=2).unsqueeze(3)


def split_axes(sequence: Tensor, height: int) -> tuple[Tensor, Tensor]:
    """Undoes the join of `axis_means`, giving (N, C, H, 1) and (N, C, 1, W)."""
    return sequence[:, :, :height], sequence[:, :, height:].transpose(2, 3)


class CoordinateAttention(nn.Module):
    """Gates each row and each column. `span` neighbouring positions feed each gate."""

    def __init__(self, channels: int, hidden: int | None = None, span: int = 1) -> None:
        super().__init__()
        hidden = hidden or max(8, channels // 32)
        self.reduce = FoldableSequence(
            nn.Conv2d(channels, hidden, (span, 1), padding=(span // 2, 0)),
            batch_norm(hidden),
            nn.Hardswish(),
        )
        self.row_gate = nn.Conv2d(hidden, channels, 1)
        self.column_gate = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = split_axes(self.reduce(axis_means(x)), x.shape[2])
        return x * self.row_gate(rows).sigmoid() * self.column_gate(columns).sigmoid()


class ShortcutCoordinateAttention(nn.Module):
    """SCA: coordinate attention on one half of the channels, a 1×1 on the other."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        half = channels // 2
        self.attention = CoordinateAttention(half, hidden=max(8, half // 8), span=3)
        self.shortcut = ConvNormAct(half, half)

    def forward(self, x: Tensor) -> Tensor:
        attended, shortcut = x.chunk(2, dim=1)
        return torch.cat([self.attention(attended), self.shortcut(shortcut)], dim=1)
