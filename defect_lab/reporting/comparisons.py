"""Estimates every contrast of a study's tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from defect_lab.reporting.contrasts import Contrast, Row, contrasts
from defect_lab.reporting.results import Table, published
from defect_lab.reporting.statistics import Estimate, Scores, estimate
from defect_lab.seeds import derive_seed

METRICS = ("map50", "map50_95")
_DRAWS = 400


@dataclass(frozen=True)
class Comparison:
    contrast: Contrast
    metric: str
    estimate: Estimate | None
    """None while no seed has all of its rows, trained alike."""
    published: float | None
    """The same difference between the paper's figures."""


def reference_row(table: Table) -> str:
    """The one that the study names, or else the first."""
    rows, wanted = table.first_of_each_row(), table.cells[0].config.study.reference
    named = (row for row, cell in rows.items() if wanted and wanted in (cell.ablation, row))
    return next(named, next(iter(rows)))


def compare(tables: Sequence[Table]) -> list[list[Comparison]]:
    """By table. All comparisons of a study share one chance of a false verdict."""
    planned = [_contrasts(table) for table in tables]
    distinct = sum(len({frozenset(c.weights.items()) for c in own}) for own in planned)
    return [
        _compare(table, own, distinct * len(METRICS)) if own else []
        for table, own in zip(tables, planned, strict=True)
    ]


def _contrasts(table: Table) -> list[Contrast]:
    rows = {
        row: Row(cell.record.model, frozenset(cell.config.components))
        for row, cell in table.first_of_each_row().items()
    }
    return contrasts(rows, reference_row(table), table.components)


def _compare(table: Table, planned: Sequence[Contrast], count: int) -> list[Comparison]:
    firsts = table.first_of_each_row()
    rows, repeats = list(firsts), list(dict.fromkeys(cell.repeat for cell in table.cells))
    observed = np.full((len(METRICS), len(rows), len(repeats)), np.nan)
    resampled, conditions = (
        np.zeros((*observed.shape, _DRAWS)),
        np.zeros(observed.shape[1:], object),
    )
    for cell in table.finished:
        row, repeat = rows.index(cell.record.row), repeats.index(cell.repeat)
        metrics = cell.run.metrics(cell.record.evaluation)["test"]
        observed[:, row, repeat] = [100 * getattr(metrics, metric) for metric in METRICS]
        attempts = cell.run.provenance().attempts
        conditions[row, repeat] = frozenset((a.precision, a.devices) for a in attempts)
        if len(repeats) > 1:
            ranking = table.ranking(cell)
            # Weights in place of counts (the Bayesian bootstrap), so that no draw lacks a class.
            rng = np.random.default_rng(derive_seed(0, "test images", cell.dataset.digest))
            draws = 100 * ranking.reweighted(rng.exponential(size=(ranking.images, _DRAWS)))
            resampled[:, row, repeat] = draws[0], draws.mean(axis=0)

    trainings = [cell.run.id for cell in firsts.values()]
    images, comparisons = table.cells[0].spec.data.images["test"], []
    for contrast in planned:
        weights = np.array([contrast.weights.get(row, 0.0) for row in rows])
        # Runs in another precision or on other devices differ in more than their row declares.
        is_alike = [len(set(column)) == 1 for column in conditions[weights != 0].T]
        for index, metric in enumerate(METRICS):
            scores = Scores(
                np.where(is_alike, observed[index], np.nan), resampled[index], trainings, images
            )
            terms = [
                w * published(firsts[row]).get(metric, np.nan)
                for row, w in contrast.weights.items()
            ]
            claim = None if np.isnan(sum(terms)) else sum(terms)
            comparisons.append(
                Comparison(contrast, metric, estimate(scores, weights, count), claim)
            )
    return comparisons
