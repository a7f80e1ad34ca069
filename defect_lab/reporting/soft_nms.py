"""Separates what Soft-NMS gains from what a raised score floor and another AP method gain."""

from dataclasses import replace

import numpy as np
import pandas as pd

from defect_lab.evaluation.figures import DEPLOYMENT_SCORE_FLOOR
from defect_lab.evaluation.matching import above
from defect_lab.evaluation.ranking import Ranking
from defect_lab.evaluation.scoring import score
from defect_lab.reporting.results import Table
from defect_lab.runs.predictions import load_predictions
from defect_lab.runs.records import Evaluation
from defect_lab.studies.cells import Cell
from defect_lab.studies.reevaluation import add_evaluations


def cells_with_soft_nms(table: Table) -> list[Cell]:
    """The finished seeds of the first row that has it."""
    soft = [cell for cell in table.finished if cell.config.suppression.method != "hard"]
    return [cell for cell in soft if cell.record.row == soft[0].record.row]


def suppression_table(cells: list[Cell]) -> pd.DataFrame:
    """Means on the test part. The evaluations that the study lacks are made once."""
    soft, iou = cells[0].config.suppression, cells[0].spec.recipe.validation_iou
    kinds = {
        f"Hard, IoU {iou}": Evaluation(suppression=replace(soft, method="hard", iou=iou)),
        "Soft": Evaluation(suppression=soft),
        f"Soft, only above IoU {iou}": Evaluation(suppression=replace(soft, iou=iou)),
    }
    add_evaluations(cells, tuple(kinds.values()))
    floors = dict.fromkeys([soft.score_floor, max(soft.score_floor, DEPLOYMENT_SCORE_FLOOR)])
    lines = [
        (title, floor, *(f"{value:.1f}" for value in 100 * np.mean(figures, axis=0)))
        for floor in floors
        for title, evaluation in kinds.items()
        for figures in [[_figures(cell, evaluation, floor) for cell in cells]]
    ]
    methods = (
        f"{method} {name}" for method in ("COCO", "YOLOv9's") for name in ("mAP50", "mAP50:95")
    )
    return pd.DataFrame(lines, columns=["Suppression", "Score floor", *methods])


def _figures(cell: Cell, evaluation: Evaluation, floor: float) -> list[float]:
    """No box affects a better one, so a higher floor only cuts off the end of each list."""
    _, truth, found = load_predictions(cell.run.predictions_file(evaluation, "test"))
    found = [above(image, floor) for image in found]
    coco, yolo = (
        score(truth, found, cell.dataset.classes),
        Ranking(truth, found).yolo_average_precision(),
    )
    return [coco.map50, coco.map50_95, yolo[0], yolo.mean()]
