"""What anchor-free heads share: each cell gives its distance to a box's four sides."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from defect_lab.models.grid import cell_indices


class CellHead(nn.Module):
    """Gives one (N, box channels + classes, H, W) map per level."""

    def __init__(self, strides: Sequence[int], num_classes: int) -> None:
        super().__init__()
        self.strides, self.num_classes = tuple(strides), num_classes

    def distances(self, box_logits: Tensor) -> Tensor:
        """(..., 4) in cells: left, top, right, bottom."""
        raise NotImplementedError

    def decode(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (N, A, 4) as xyxy pixels and scores (N, A, classes), over all levels."""
        box_logits, class_logits = self.join_levels(maps)
        return self.boxes(box_logits, *self.cells(maps)), class_logits.sigmoid()

    def join_levels(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Box logits and class logits as (N, A, channels), by level and then row by row."""
        joined = torch.cat([raw.permute(0, 2, 3, 1).flatten(1, 2) for raw in maps], dim=1)
        box_logits, class_logits = joined.split(
            [joined.shape[2] - self.num_classes, self.num_classes], 2
        )
        return box_logits, class_logits

    def cells(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Every cell's centre (A, 2) in pixels, and its stride (A, 1)."""
        centres = [
            (cell_indices(raw.shape[2], raw.shape[3], raw.device) + 0.5) * stride
            for raw, stride in zip(maps, self.strides, strict=True)
        ]
        strides = [
            torch.full_like(level[:, :1], stride)
            for level, stride in zip(centres, self.strides, strict=True)
        ]
        return torch.cat(centres), torch.cat(strides)

    def boxes(self, box_logits: Tensor, centres: Tensor, strides: Tensor) -> Tensor:
        """Xyxy pixel boxes from box logits and their cells."""
        distances = self.distances(box_logits) * strides
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], dim=-1)
