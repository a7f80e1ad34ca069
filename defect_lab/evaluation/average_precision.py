"""COCO's average precision, computed by faster-coco-eval."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from defect_lab.ops.boxes import Detections, Doubles, Objects, sizes


class AveragePrecision(NamedTuple):
    """One value per class, NaN for a class without labelled boxes."""

    at_50: Doubles
    at_50_to_95: Doubles


def average_precision(
    truth: Sequence[Objects], found: Sequence[Detections], num_classes: int
) -> AveragePrecision:
    """Scores all given detections: the limit per image is the suppression's, not COCO's 100."""
    evaluator = COCOeval_faster(_coco(truth, num_classes), _coco(found, num_classes), "bbox")
    evaluator.params.areaRng, evaluator.params.areaRngLbl = [[0, 1e12]], ["all"]
    evaluator.params.maxDets = [max(1, *(len(image.scores) for image in found))]
    evaluator.evaluate()
    evaluator.accumulate()
    precision = evaluator.eval["precision"][..., 0, 0]
    by_threshold = np.where(precision < 0, np.nan, precision).mean(axis=1)
    return AveragePrecision(by_threshold[0], by_threshold.mean(axis=0))


def _coco(images: Sequence[Objects | Detections], num_classes: int) -> COCO:
    annotations: list[dict[str, Any]] = []
    for image_id, image in enumerate(images, start=1):
        boxes = np.concatenate([image.boxes[:, :2], sizes(image.boxes)], axis=1).tolist()
        scores = image.scores.tolist() if isinstance(image, Detections) else [1.0] * len(boxes)
        for box, label, score in zip(boxes, image.labels.tolist(), scores, strict=True):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": label + 1,
                    "bbox": box,
                    "area": box[2] * box[3],
                    "score": score,
                    "iscrowd": 0,
                }
            )
    # Filling an empty object spares the deep copy that the constructor makes.
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number + 1} for number in range(len(images))],
        "categories": [{"id": label + 1} for label in range(num_classes)],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco
