"""The anchor-based head of YOLOv3 to YOLOv5, and with implicit knowledge of YOLOv7."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from defect_lab.models.grid import cell_indices

COCO_ANCHORS_AT_640 = (
    ((12, 16), (19, 36), (40, 28)),
    ((36, 75), (76, 55), (72, 146)),
    ((142, 110), (192, 243), (459, 401)),
)
SMALL_ANCHORS_AT_640 = (
    ((10, 13), (16, 30), (33, 23)),
    ((30, 61), (62, 45), (59, 119)),
    ((116, 90), (156, 198), (373, 326)),
)
ANCHORS_PER_LEVEL = 3


class Predictor(nn.Module):
    """A 1×1 whose priors expect eight objects in an image, and all classes to be equally likely."""

    def __init__(self, in_channels: int, num_classes: int, cells: float) -> None:
        super().__init__()
        self.num_classes, self.cells = num_classes, cells
        self.conv = nn.Conv2d(in_channels, ANCHORS_PER_LEVEL * (5 + num_classes), 1)
        Predictor.reset_parameters(self)

    @torch.no_grad()
    def reset_parameters(self) -> None:
        self.conv.reset_parameters()
        assert self.conv.bias is not None
        bias = self.conv.bias.view(ANCHORS_PER_LEVEL, -1)
        bias[:, 4] += math.log(8 / self.cells)
        bias[:, 5:] += math.log(0.6 / (self.num_classes - 0.99))

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)


class ImplicitPredictor(Predictor):
    """With a learned shift of its input and a learned scale of its output."""

    def __init__(self, in_channels: int, num_classes: int, cells: float) -> None:
        super().__init__(in_channels, num_classes, cells)
        self.shift = nn.Parameter(torch.empty(1, in_channels, 1, 1))
        self.scale = nn.Parameter(torch.empty(1, self.conv.out_channels, 1, 1))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        nn.init.normal_(self.shift, 0, 0.02)
        nn.init.normal_(self.scale, 1, 0.02)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x + self.shift) * self.scale

    def fold(self) -> nn.Module:
        bias = self.forward(torch.zeros_like(self.shift)).flatten()
        self.conv.weight = nn.Parameter(self.conv.weight * self.scale.view(-1, 1, 1, 1))
        self.conv.bias = nn.Parameter(bias)
        return self.conv


class AnchorHead(nn.Module):
    """Gives one (N, anchors, H, W, 5 + classes) map per level: x, y, w, h, objectness, classes."""

    anchors: Tensor
    """(levels, anchors, 2) widths and heights in pixels."""

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int],
        num_classes: int,
        image_size: int,
        predictor: type[Predictor] = ImplicitPredictor,
        anchors: Sequence[Sequence[tuple[int, int]]] = COCO_ANCHORS_AT_640,
    ) -> None:
        super().__init__()
        self.strides, self.num_classes = tuple(strides), num_classes
        self.register_buffer("anchors", torch.tensor(anchors) * (image_size / 640))
        self.predictors = nn.ModuleList(
            predictor(channels, num_classes, (image_size / stride) ** 2)
            for channels, stride in zip(in_channels, strides, strict=True)
        )

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        return [
            predictor(x).unflatten(1, (ANCHORS_PER_LEVEL, -1)).permute(0, 1, 3, 4, 2)
            for predictor, x in zip(self.predictors, features, strict=True)
        ]

    def decode(self, maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Boxes (N, A, 4) as xyxy pixels and scores (N, A, classes), over all levels."""
        boxes, scores = [], []
        for raw, anchors, stride in zip(maps, self.anchors, self.strides, strict=True):
            cells = cell_indices(raw.shape[2], raw.shape[3], raw.device)
            raw = raw.flatten(2, 3)
            boxes.append(anchor_boxes(raw[..., :4], cells, anchors[:, None], stride).flatten(1, 2))
            scores.append((raw[..., 4:5].sigmoid() * raw[..., 5:].sigmoid()).flatten(1, 2))
        return torch.cat(boxes, dim=1), torch.cat(scores, dim=1)


def anchor_boxes(raw: Tensor, cells: Tensor, anchors: Tensor, stride: Tensor | int) -> Tensor:
    """Xyxy pixel boxes from raw (..., 4) outputs, their cells' x, y and their anchors' sizes."""
    offset, size = (2 * raw.sigmoid()).chunk(2, dim=-1)
    centre = (offset - 0.5 + cells) * stride
    half_size = size.square() * anchors / 2
    return torch.cat([centre - half_size, centre + half_size], dim=-1)
