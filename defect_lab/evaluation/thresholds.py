"""Chooses an operating point on validation, and measures it on test."""

from collections.abc import Sequence

import numpy as np

from defect_lab.evaluation.bounds import images_to_show, mean_bound, share_bound
from defect_lab.evaluation.figures import DEPLOYMENT_SCORE_FLOOR
from defect_lab.evaluation.matching import Matched, match_all
from defect_lab.evaluation.operating_point import (
    ClassPoint,
    Errors,
    Goal,
    OperatingPoint,
    Outcome,
    Rate,
)
from defect_lab.ops.boxes import Detections, Floats, Integers, Objects

Scored = tuple[Sequence[Objects], Sequence[Detections]]
"""A part's labelled boxes and its detections, by image."""


def choose_operating_point(
    val: Scored, test: Scored, classes: Sequence[str], goal: Goal, score_floor: float
) -> OperatingPoint:
    """The test part has no say in any threshold."""
    on_val, on_test = (match_all(*part, len(classes)) for part in (val, test))
    choices = [_choose(on_val, label, goal, score_floor) for label in range(len(classes))]
    thresholds, points = np.array([threshold for threshold, _ in choices], np.float32), {}
    for label, (name, (_, outcome)) in enumerate(zip(classes, choices, strict=True)):
        errors, needed = _errors(on_val, [label], thresholds, goal.confidence), None
        if outcome == "too_few" and goal.max_miss_rate and errors.missed:
            missed, wanted = errors.missed.count, on_val.wanted[:, label]
            needed = images_to_show(goal.max_miss_rate, missed, wanted, goal.confidence)
        points[name] = ClassPoint(
            threshold=thresholds[label],
            outcome=outcome,
            images_needed=needed,
            val=errors,
            test=_errors(on_test, [label], thresholds, goal.confidence),
        )
    overall = _errors(on_test, list(range(len(classes))), thresholds, goal.confidence)
    return OperatingPoint(goal=goal, classes=points, test=overall)


def _choose(val: Matched, label: int, goal: Goal, score_floor: float) -> tuple[float, Outcome]:
    wanted, own = val.wanted[:, label], val.labels == label
    # Between two hits, a lower threshold adds nothing but false alarms.
    scores, candidates = val.scores[own], np.unique(val.scores[own & val.hits[0]])
    if not candidates.size:
        return DEPLOYMENT_SCORE_FLOOR, "never_found" if wanted.any() else "no_defects"
    kept, hits = val.at_least(label, candidates)
    outcome: Outcome
    if goal.max_miss_rate is None:
        chosen, outcome = candidates[np.argmax(hits / (kept + wanted.sum()))], "best_f1"
    else:
        missed = wanted.sum() - hits
        # The bound rises with the threshold, so trying them all costs no confidence.
        safe = candidates[share_bound(missed, wanted, goal.confidence) <= goal.max_miss_rate]
        is_met = missed[0] / wanted.sum() <= goal.max_miss_rate
        chosen = safe[-1] if safe.size else candidates[0]
        outcome = "shown" if safe.size else "too_few" if is_met else "unreachable"
    # Halfway down to the next score keeps the same boxes, and leaves room for rounding.
    return float(chosen + scores[scores < chosen].max(initial=score_floor)) / 2, outcome


def _errors(part: Matched, labels: list[int], thresholds: Floats, confidence: float) -> Errors:
    def share(failures: int, trials: Integers) -> Rate | None:
        if not trials.any():
            return None
        bound = float(share_bound(failures, trials, confidence))
        return Rate(count=failures, among=int(trials.sum()), at_most=bound)

    kept = np.isin(part.labels, labels) & (part.scores >= thresholds[part.labels])
    wanted, is_clean = part.wanted[:, labels].sum(axis=1), part.wanted.sum(axis=1) == 0
    alarms = np.bincount(part.images[kept & ~part.hits[0]], minlength=len(wanted))
    return Errors(
        missed=share(int(wanted.sum() - (kept & part.hits[0]).sum()), wanted),
        false_alarms=Rate(
            count=int(alarms.sum()), among=len(alarms), at_most=mean_bound(alarms, confidence)
        ),
        false_rejects=share(int(np.count_nonzero(alarms[is_clean])), is_clean.astype(np.int64)),
    )
