"""The anchor-free head of YOLOv9, which predicts each side's distance as a distribution."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.models.grid import cell_indices

BINS = 16
BOX_CHANNELS = 4 * BINS


class Tower(nn.Module):
    """Two 3×3s and a 1×1 whose bias starts at `prior`."""

    def __init__(
        self, in_channels: int, hidden: int, out_channels: int, prior: float, groups: int = 1
    ) -> None:
        super().__init__()
        self.prior = prior
        self.first = ConvNormAct(in_channels, hidden, 3)
        self.second = ConvNormAct(hidden, hidden, 3, groups=groups)
        self.output = nn.Conv2d(hidden, out_channels, 1, groups=groups)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        assert self.output.bias is not None
        nn.init.constant_(self.output.bias, self.prior)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.second(self.first(x)))


class DistributionHead(nn.Module):
    """Gives one (N, 64 + classes, H, W) map per level: 16 bins a side (l, t, r, b), classes."""

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int],
        num_classes: int,
        image_size: int,
        least_box_width: int = BOX_CHANNELS,
    ) -> None:
        super().__init__()
        self.strides, self.num_classes = tuple(strides), num_classes
        box_width = max(in_channels[0] // 16 * 4, least_box_width)
        class_width = max(in_channels[0], min(2 * num_classes, 128))
        self.box_towers = nn.ModuleList(
            Tower(channels, box_width, BOX_CHANNELS, prior=1.0, groups=4)
            for channels in in_channels
        )
        # The prior expects five objects in an image, spread over the classes.
        priors = [math.log(5 / num_classes / (image_size / stride) ** 2) for stride in strides]
        self.class_towers = nn.ModuleList(
            Tower(channels, class_width, num_classes, prior)
            for channels, prior in zip(in_channels, priors, strict=True)
        )
        # A frozen parameter and not a buffer, because published counts include these values.
        self.bins = nn.Parameter(torch.arange(BINS, dtype=torch.float32), requires_grad=False)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        return [
            torch.cat([box_tower(x), class_tower(x)], dim=1)
            for box_tower, class_tower, x in zip(
                self.box_towers, self.class_towers, features, strict=True
            )
        ]

    def decode(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (N, A, 4) as xyxy pixels and scores (N, A, classes), over all levels."""
        box_logits, class_logits = join_levels(maps)
        return self.boxes(box_logits, *self.cells(maps)), class_logits.sigmoid()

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
        """Xyxy pixel boxes from (..., 64) logits and their cells."""
        distances = box_logits.unflatten(-1, (4, BINS)).softmax(dim=-1) @ self.bins * strides
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], dim=-1)


def join_levels(maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Box logits (N, A, 64) and class logits (N, A, classes), by level and then row by row."""
    joined = torch.cat([raw.permute(0, 2, 3, 1).flatten(1, 2) for raw in maps], dim=1)
    box_logits, class_logits = joined.split([BOX_CHANNELS, joined.shape[2] - BOX_CHANNELS], dim=2)
    return box_logits, class_logits
