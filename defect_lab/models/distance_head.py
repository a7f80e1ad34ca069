"""The anchor-free head of YOLOv6's small sizes, which predicts each side's distance directly."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from defect_lab.layers.conv import ConvNormAct
from defect_lab.models.cell_head import CellHead

_CLASS_PRIOR = math.log(0.01 / 0.99)


class _Level(nn.Module):
    def __init__(self, channels: int, num_classes: int) -> None:
        super().__init__()
        self.entry = ConvNormAct(channels, channels)
        self.box_conv, self.class_conv = (ConvNormAct(channels, channels, 3) for _ in range(2))
        self.box_output, self.class_output = (nn.Conv2d(channels, n, 1) for n in (4, num_classes))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for output, prior in ((self.box_output, 1.0), (self.class_output, _CLASS_PRIOR)):
            assert output.bias is not None
            nn.init.zeros_(output.weight)
            nn.init.constant_(output.bias, prior)

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        outputs = self.box_output(self.box_conv(x)), self.class_output(self.class_conv(x))
        return torch.cat(outputs, dim=1)


class DistanceHead(CellHead):
    def __init__(
        self, in_channels: Sequence[int], strides: Sequence[int], num_classes: int, image_size: int
    ) -> None:
        super().__init__(strides, num_classes)
        self.levels = nn.ModuleList(_Level(channels, num_classes) for channels in in_channels)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        return [level(x) for level, x in zip(self.levels, features, strict=True)]

    def distances(self, box_logits: Tensor) -> Tensor:
        return box_logits
