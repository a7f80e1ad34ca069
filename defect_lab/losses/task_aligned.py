"""YOLOv9's loss: task-aligned assignment (TOOD, 2021) and distribution focal loss (GFL, 2020)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from defect_lab.losses.iou import complete_iou
from defect_lab.losses.targets import LossTerms, Targets, assign_in_chunks, gather_rows
from defect_lab.models.cell_head import CellHead
from defect_lab.models.detector import RawOutputs
from defect_lab.models.distribution_head import BINS, BinnedHead


class Rule(NamedTuple):
    """Each box takes its best cells by score to `score_power` times `overlap` to the sixth."""

    cells_per_box: int = 10
    score_power: float = 0.5
    overlap: Callable[[Tensor, Tensor], Tensor] = complete_iou


class Assigned(NamedTuple):
    class_logits: Tensor
    wanted: Tensor
    """The class targets of all cells. The other fields hold only cells that can be positive."""
    weight: Tensor
    total_weight: Tensor
    box_logits: Tensor
    boxes: Tensor
    truth: Tensor
    true_distances: Tensor


class TaskAlignedLoss:
    """Box, class and distribution terms for a `BinnedHead` and its auxiliary twin."""

    def __init__(
        self,
        head: BinnedHead,
        box_gain: float = 7.5,
        class_gain: float = 0.5,
        distribution_gain: float = 1.5,
        auxiliary_weight: float = 0.25,
        main_cells_per_box: int = 10,
    ) -> None:
        self.head, self.auxiliary_weight = head, auxiliary_weight
        self.main_rule = Rule(main_cells_per_box)
        self.gains = {"box": box_gain, "class": class_gain, "distribution": distribution_gain}

    def __call__(self, outputs: RawOutputs, targets: Targets) -> LossTerms:
        terms = self._terms(assigned(self.head, outputs["main"], targets, self.main_rule))
        if "auxiliary" in outputs:
            auxiliary = self._terms(assigned(self.head, outputs["auxiliary"], targets, Rule()))
            terms = {name: terms[name] + self.auxiliary_weight * auxiliary[name] for name in terms}
        return terms

    def _terms(self, cells: Assigned) -> LossTerms:
        distribution = _distribution_error(cells.box_logits, cells.true_distances)
        terms = {
            "box": (cells.weight * (1 - complete_iou(cells.boxes, cells.truth))).sum(),
            "class": F.binary_cross_entropy_with_logits(
                cells.class_logits, cells.wanted, reduction="sum"
            ),
            "distribution": (cells.weight * distribution).sum(),
        }
        return {name: term * self.gains[name] / cells.total_weight for name, term in terms.items()}


def assigned(head: CellHead, maps: Sequence[Tensor], targets: Targets, rule: Rule) -> Assigned:
    box_logits, class_logits = head.join_levels([raw.float() for raw in maps])
    centres, strides = head.cells(maps)
    with torch.no_grad():
        boxes, scores = head.boxes(box_logits, centres, strides), class_logits.sigmoid()
        owner, quality = assign_in_chunks(
            lambda part: _assign(boxes[part], scores[part], centres, targets.select(part), rule),
            images=len(boxes),
            pairs_per_image=len(centres) * targets.valid.shape[1],
        )
    wanted = torch.zeros_like(class_logits)
    wanted.scatter_(2, targets.labels.gather(1, owner)[..., None], quality[..., None])

    # No more cells than this can be positive, and a fixed count spares a GPU from reporting the
    # true one. The surplus cells have weight zero.
    most = min(len(centres), rule.cells_per_box * targets.valid.shape[1])
    weight, cells = quality.topk(most, dim=1, sorted=False)
    logits, centres, strides = gather_rows(box_logits, cells), centres[cells], strides[cells]
    truth = gather_rows(targets.boxes, owner.gather(1, cells))
    distances = torch.cat([centres - truth[..., :2], truth[..., 2:] - centres], dim=2) / strides
    total, boxes = quality.sum().clamp(min=1), head.boxes(logits, centres, strides)
    return Assigned(class_logits, wanted, weight, total, logits, boxes, truth, distances)


def _assign(
    boxes: Tensor, scores: Tensor, centres: Tensor, targets: Targets, rule: Rule
) -> tuple[Tensor, Tensor]:
    """For each cell, the box that it learns (N, A) and its class target, zero on background."""
    truth, (x, y) = targets.boxes[:, :, None], centres.unbind(1)
    x1, y1, x2, y2 = truth.unbind(3)
    inside = (x > x1) & (x < x2) & (y > y1) & (y < y2) & targets.valid[..., None]
    overlaps = rule.overlap(truth, boxes[:, None]).clamp(min=0)
    alignment = gather_rows(scores.transpose(1, 2), targets.labels).pow(rule.score_power)
    alignment = alignment * overlaps.pow(6)

    count = min(rule.cells_per_box, len(centres))
    best = alignment.masked_fill(~inside, -1).topk(count, dim=2, sorted=False).indices
    claimed = torch.zeros_like(inside).scatter_(2, best, True) & inside
    claims = claimed.sum(dim=1)
    closest = overlaps.masked_fill(~targets.valid[..., None], -1).max(dim=1).indices
    owner = torch.where(claims > 1, closest, claimed.byte().max(dim=1).indices)

    owns = torch.zeros_like(inside).scatter_(1, owner[:, None], claims[:, None] > 0)
    alignment = alignment * owns
    best_overlap = (overlaps * owns).amax(dim=2, keepdim=True)
    quality = alignment * best_overlap / (alignment.amax(dim=2, keepdim=True) + 1e-9)
    return owner, quality.amax(dim=1)


def _distribution_error(logits: Tensor, distances: Tensor) -> Tensor:
    """Cross-entropy to the two bins around each true distance, averaged over the four sides."""
    log_probabilities = logits.unflatten(-1, (4, BINS)).log_softmax(dim=-1)
    distances = distances.clamp(0, BINS - 1.01)[..., None]
    below = distances.floor()
    at_below, at_above = (log_probabilities.gather(-1, below.long() + step) for step in (0, 1))
    return -at_below.lerp(at_above, distances - below).mean(dim=(-2, -1))
