"""The anchor-free head of YOLOv8 to YOLOv10, where each distance is a distribution."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.models.cell_head import CellHead
from defect_lab.models.detector import BlockFactory, scale_channels

BINS = 16
BOX_CHANNELS = 4 * BINS


class Tower(nn.Module):
    """Two 3×3s, or two of `conv`, and a 1×1 whose bias starts at `prior`."""

    def __init__(
        self,
        in_channels: int,
        hidden: int,
        out_channels: int,
        prior: float,
        groups: int = 1,
        conv: BlockFactory | None = None,
    ) -> None:
        super().__init__()
        self.prior = prior
        self.first = (conv or partial(ConvNormAct, kernel_size=3))(in_channels, hidden)
        self.second = (conv or partial(ConvNormAct, kernel_size=3, groups=groups))(hidden, hidden)
        self.output = nn.Conv2d(hidden, out_channels, 1, groups=groups)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        assert self.output.bias is not None
        nn.init.constant_(self.output.bias, self.prior)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.second(self.first(x)))


class BinnedHead(CellHead):
    """Gives one (N, 64 + classes, H, W) map per level: 16 bins a side (l, t, r, b), classes."""

    def __init__(self, strides: Sequence[int], num_classes: int) -> None:
        super().__init__(strides, num_classes)
        # A frozen parameter and not a buffer, because published counts include these values.
        self.bins = nn.Parameter(torch.arange(BINS, dtype=torch.float32), requires_grad=False)

    def distances(self, box_logits: Tensor) -> Tensor:
        return box_logits.unflatten(-1, (4, BINS)).softmax(dim=-1) @ self.bins


class DistributionHead(BinnedHead):
    """Each level has one tower for boxes and one for classes."""

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int],
        num_classes: int,
        image_size: int,
        least_box_width: int = BOX_CHANNELS,
        box_groups: int = 4,
        width_for_classes: Callable[[int], int] = lambda count: min(2 * count, 128),
        class_conv: BlockFactory | None = None,
    ) -> None:
        super().__init__(strides, num_classes)
        box_width = max(in_channels[0] // 16 * 4, least_box_width)
        class_width = max(in_channels[0], width_for_classes(num_classes))
        self.box_towers = nn.ModuleList(
            Tower(channels, box_width, BOX_CHANNELS, prior=1.0, groups=box_groups)
            for channels in in_channels
        )
        priors = [class_prior(num_classes, image_size / stride) for stride in strides]
        self.class_towers = nn.ModuleList(
            Tower(channels, class_width, num_classes, prior, conv=class_conv)
            for channels, prior in zip(in_channels, priors, strict=True)
        )

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        return [
            torch.cat([box_tower(x), class_tower(x)], dim=1)
            for box_tower, class_tower, x in zip(
                self.box_towers, self.class_towers, features, strict=True
            )
        ]


def class_prior(num_classes: int, cells_a_side: float) -> float:
    """The logit that expects five objects in an image, spread over the classes."""
    return math.log(5 / num_classes / cells_a_side**2)


def least_box_width(width: float) -> int:
    """At its full 64 channels, the box tower would dominate a narrow network's cost."""
    return max(32, scale_channels(BOX_CHANNELS, width))
