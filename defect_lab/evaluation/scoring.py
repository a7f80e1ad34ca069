"""From labelled boxes and detections to `Metrics`."""

from collections.abc import Sequence

import numpy as np

from defect_lab.evaluation.average_precision import average_precision
from defect_lab.evaluation.figures import Metrics
from defect_lab.evaluation.precision_recall import PrecisionRecall
from defect_lab.ops.boxes import Detections, Objects


def score(
    truth: Sequence[Objects],
    found: Sequence[Detections],
    classes: Sequence[str],
    threshold: float | None = None,
) -> Metrics:
    """Without a `threshold`, these images choose it, which only validation images may."""
    curves = PrecisionRecall(truth, found)
    threshold = curves.best_threshold() if threshold is None else threshold
    precision, recall = curves.at(threshold)
    ap50, ap50_95 = (
        {name: float(ap) for name, ap in zip(classes, values, strict=True) if not np.isnan(ap)}
        for values in average_precision(truth, found, len(classes))
    )
    return Metrics(
        precision=precision,
        recall=recall,
        map50=sum(ap50.values()) / len(ap50),
        map50_95=sum(ap50_95.values()) / len(ap50_95),
        threshold=threshold,
        images=len(truth),
        ap50=ap50,
        ap50_95=ap50_95,
    )
