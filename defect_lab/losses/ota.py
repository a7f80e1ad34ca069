"""YOLOv7's loss: anchors nominate cells, and simplified optimal transport picks among them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from defect_lab.losses.iou import complete_iou, iou
from defect_lab.losses.targets import LossTerms, Targets, assign_in_chunks, gather_rows
from defect_lab.models.anchor_head import AnchorHead, anchor_boxes
from defect_lab.models.detector import RawOutputs

_MOST_PER_BOX = 10
_SLOTS_PER_BOX = 9


class Nominations(NamedTuple):
    """Nine slots per box on one level: three anchors by three cells. All are (N, 9G, ...)."""

    position: Tensor
    """Index into the level's flattened (anchor, row, column)."""
    valid: Tensor
    raw: Tensor
    boxes: Tensor


class OtaLoss:
    """Box, objectness and class terms for an `AnchorHead`."""

    def __init__(
        self,
        head: AnchorHead,
        image_size: int,
        box_gain: float = 0.05,
        objectness_gain: float = 0.7,
        class_gain: float = 0.3,
        level_weights: Sequence[float] = (4.0, 1.0, 0.4),
        anchor_ratio: float = 4.0,
    ) -> None:
        """The gains are stated for 640 px and 80 classes, and scaled from there."""
        self.head, self.level_weights, self.anchor_ratio = head, level_weights, anchor_ratio
        self.gains = {
            "box": box_gain,
            "objectness": objectness_gain * (image_size / 640) ** 2,
            "class": class_gain * head.num_classes / 80,
        }

    def __call__(self, outputs: RawOutputs, targets: Targets) -> LossTerms:
        maps = [raw.float() for raw in outputs["main"]]
        levels = [
            self._nominate(raw, anchors, stride, targets)
            for raw, anchors, stride in zip(maps, self.head.anchors, self.head.strides, strict=True)
        ]
        _, valid, raw, boxes = (torch.cat(parts, dim=1) for parts in zip(*levels, strict=True))
        owner, positive = self._owners(raw, boxes, valid, targets)

        # Positives are masked, never indexed, so that a GPU need not report how many there are.
        weight = positive.float().unflatten(1, (len(maps), -1))
        level_mean = (weight / weight.sum(dim=(0, 2), keepdim=True).clamp(min=1)).flatten(1)
        overlap = complete_iou(boxes, gather_rows(targets.boxes, owner))
        classes = torch.zeros_like(raw[..., 5:])
        classes.scatter_(2, targets.labels.gather(1, owner)[..., None], 1.0)
        class_errors = F.binary_cross_entropy_with_logits(raw[..., 5:], classes, reduction="none")
        qualities = (overlap.detach().clamp(min=0) * positive).chunk(len(maps), dim=1)
        objectness = [
            level_weight * _objectness_error(level_map, level.position, quality)
            for level_weight, level_map, level, quality in zip(
                self.level_weights, maps, levels, qualities, strict=True
            )
        ]
        terms = {
            "box": ((1 - overlap) * level_mean).sum(),
            "objectness": torch.stack(objectness).sum(),
            "class": (class_errors.mean(dim=2) * level_mean).sum() * (self.head.num_classes > 1),
        }
        return {name: term * self.gains[name] for name, term in terms.items()}

    def _owners(
        self, raw: Tensor, boxes: Tensor, valid: Tensor, targets: Targets
    ) -> tuple[Tensor, Tensor]:
        return assign_in_chunks(
            lambda part: _assign(raw[part], boxes[part], valid[part], targets.select(part)),
            images=len(valid),
            pairs_per_image=valid.shape[1] * targets.valid.shape[1],
        )

    def _nominate(self, raw: Tensor, anchors: Tensor, stride: int, targets: Targets) -> Nominations:
        images, count, rows, columns, _ = raw.shape
        top_left, bottom_right = targets.boxes.chunk(2, dim=2)
        ratio = (bottom_right - top_left)[:, :, None] / anchors
        suits = ratio.maximum(1 / ratio).amax(dim=3) < self.anchor_ratio

        x, y = ((top_left + bottom_right) / (2 * stride)).unbind(2)
        column, row = x.floor().clamp(0, columns - 1), y.floor().clamp(0, rows - 1)
        step_x, step_y = (x - column - 0.5).sign(), (y - row - 0.5).sign()
        xs = torch.stack([column, column + step_x, column], dim=2)
        ys = torch.stack([row, row, row + step_y], dim=2)
        exists = torch.stack([targets.valid, step_x != 0, step_y != 0], dim=2)
        exists &= targets.valid[..., None] & (xs >= 0) & (xs < columns) & (ys >= 0) & (ys < rows)

        cell = (ys.clamp(0, rows - 1) * columns + xs.clamp(0, columns - 1)).long()
        first_cell = torch.arange(count, device=raw.device)[:, None] * (rows * columns)
        position = (first_cell + cell[:, :, None]).flatten(1)
        picked = gather_rows(raw.flatten(1, 3), position)
        boxes = anchor_boxes(
            picked[..., :4].reshape(images, -1, count, 3, 4),
            torch.stack([xs, ys], dim=3)[:, :, None],
            anchors[:, None],
            stride,
        )
        valid = suits[..., None] & exists[:, :, None]
        return Nominations(position, valid.flatten(1), picked, boxes.flatten(1, 3))


class NominationLoss(OtaLoss):
    """The loss of YOLOv3 to YOLOv5, in which every nomination learns the box that made it."""

    def _owners(
        self, raw: Tensor, boxes: Tensor, valid: Tensor, targets: Targets
    ) -> tuple[Tensor, Tensor]:
        count, levels = targets.valid.shape[1], len(self.head.strides)
        owner = torch.arange(count, device=raw.device)[:, None]
        return owner.expand(len(valid), levels, count, _SLOTS_PER_BOX).flatten(1), valid


@torch.no_grad()
def _assign(raw: Tensor, boxes: Tensor, valid: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """For each nomination, the box that it learns (N, K) and whether it learns one at all."""
    pair = targets.valid[:, :, None] & valid[:, None]
    overlaps = iou(targets.boxes[:, :, None], boxes[:, None]) * pair

    # The cross-entropy to a one-hot target is that to all zeros, corrected at the true class.
    scores = (raw[..., 5:].sigmoid() * raw[..., 4:5].sigmoid()).sqrt().clamp(1e-12, 1 - 1e-7)
    if_absent = -torch.log1p(-scores)
    correction = gather_rows((-scores.log() - if_absent).transpose(1, 2), targets.labels)
    cost = if_absent.sum(dim=2)[:, None] + correction - 3 * (overlaps + 1e-8).log()
    cost.masked_fill_(~pair, torch.inf)

    quota = overlaps.topk(_MOST_PER_BOX, dim=2).values.sum(dim=2, keepdim=True).floor().clamp(min=1)
    cheapest = cost.topk(_MOST_PER_BOX, dim=2, largest=False).indices
    within_quota = torch.arange(_MOST_PER_BOX, device=raw.device) < quota
    claimed = torch.zeros_like(pair).scatter_(2, cheapest, within_quota) & pair
    claims = claimed.sum(dim=1)
    owner = torch.where(claims > 1, cost.min(dim=1).indices, claimed.byte().max(dim=1).indices)
    return owner, claims > 0


def _objectness_error(raw: Tensor, position: Tensor, quality: Tensor) -> Tensor:
    logits = raw[..., 4].flatten(1)
    wanted = torch.zeros_like(logits).scatter_reduce_(1, position, quality, "amax")
    return F.binary_cross_entropy_with_logits(logits, wanted)
