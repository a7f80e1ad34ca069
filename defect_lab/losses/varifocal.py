"""YOLOv6's loss: task-aligned assignment, varifocal loss (Zhang et al., 2021) and GIoU."""

from torch.nn import functional as F

from defect_lab.losses.iou import generalised_iou, iou
from defect_lab.losses.targets import LossTerms, Targets
from defect_lab.losses.task_aligned import Rule, assigned
from defect_lab.models.cell_head import CellHead
from defect_lab.models.detector import RawOutputs

_RULE = Rule(cells_per_box=13, score_power=1.0, overlap=iou)
_BACKGROUND_WEIGHT = 0.75


class VarifocalLoss:
    def __init__(self, head: CellHead, box_gain: float = 2.5, class_gain: float = 1.0) -> None:
        self.head, self.gains = head, {"box": box_gain, "class": class_gain}

    def __call__(self, outputs: RawOutputs, targets: Targets) -> LossTerms:
        cells = assigned(self.head, outputs["main"], targets, _RULE)
        errors = F.binary_cross_entropy_with_logits(
            cells.class_logits, cells.wanted, reduction="none"
        )
        background = (
            _BACKGROUND_WEIGHT * cells.class_logits.sigmoid().square() * (cells.wanted == 0)
        )
        terms = {
            "box": (cells.weight * (1 - generalised_iou(cells.boxes, cells.truth))).sum(),
            "class": (errors * (cells.wanted + background)).sum(),
        }
        return {name: term * self.gains[name] / cells.total_weight for name, term in terms.items()}
