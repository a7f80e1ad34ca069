"""Comparisons in words and in tables."""

from collections.abc import Iterator, Sequence

import pandas as pd

from defect_lab.reporting.comparisons import METRICS, Comparison, reference_row
from defect_lab.reporting.results import Table
from defect_lab.reporting.statistics import MOST_SEEDS, Estimate
from defect_lab.reporting.tables import MISSING, TITLES
from defect_lab.text import count_of


def verdict(estimate: Estimate | None) -> str:
    if estimate is None:
        return "not compared"
    if estimate.noise is None:
        return "no verdict from one seed"
    if estimate.verdict != "within noise":
        return estimate.verdict
    if estimate.seeds_needed:
        return f"within noise; about {estimate.seeds_needed} seeds would settle it"
    if estimate.noise.is_beyond_the_test_set(estimate.difference):
        return "within noise; the test set is too small to settle it"
    return f"within noise; even {MOST_SEEDS} seeds would not settle it"


def comparison_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    lines = []
    for comparison in sorted(comparisons, key=lambda own: METRICS.index(own.metric)):
        estimate, claim = comparison.estimate, comparison.published
        lines.append(
            {
                "Comparison": comparison.contrast.title,
                "Metric": TITLES[comparison.metric],
                "Seeds": estimate.seeds if estimate else 0,
                "Gain": f"{estimate.difference:+z.1f}" if estimate else MISSING,
                "Interval": _interval(estimate) if estimate and estimate.noise else MISSING,
                "Published gain": MISSING if claim is None else f"{claim:+z.1f}",
                "Verdict": verdict(estimate),
            }
        )
    frame = pd.DataFrame(lines)
    return frame.loc[:, (frame != MISSING).any()]


def comparison_figures(table: Table, comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """For the CSV file."""
    lines = (
        (
            *(table.title, own.contrast.kind, own.contrast.title, own.metric, own.published),
            *(
                (e.seeds, e.difference, *e.interval, e.verdict, e.seeds_needed)
                if e
                else (0, *[None] * 5)
            ),
        )
        for own in comparisons
        for e in [own.estimate]
    )
    place = ["data", "kind", "comparison", "metric", "published_gain"]
    return pd.DataFrame(
        lines, columns=[*place, "seeds", "gain", "low", "high", "verdict", "seeds_needed"]
    )


def findings(table: Table, comparisons: Sequence[Comparison]) -> Iterator[str]:
    """The few sentences that a report opens with."""
    reference, rows = reference_row(table), table.by_row
    if len(table.finished) < len(table.cells):
        yield f"{table.title}: {len(table.finished)} of {len(table.cells)} cells are finished."
    if rows["runs"][reference]:
        yield (
            f"On the test part of {table.title}, at scale={table.cells[0].record.scale}, "
            f"{reference} scores {rows['map50'][reference]:.1f} mAP50 and "
            f"{rows['map50_95'][reference]:.1f} mAP50:95."
        )
    measured = [(own, own.estimate) for own in comparisons if own.estimate]
    judged = [(own, estimate) for own, estimate in measured if estimate.noise]
    settled = [(own, e) for own, e in judged if e.verdict != "within noise"]
    for own, estimate in settled:
        subject = {
            "reference": f"{own.contrast.title} is {estimate.verdict} than {reference}",
            "previous": f"{own.contrast.title} makes it {estimate.verdict}",
            "effect": f"Over all rows, {own.contrast.title} makes it {estimate.verdict}",
        }[own.contrast.kind]
        gain = f"{estimate.difference:+z.1f} {TITLES[own.metric]}"
        yield f"{subject}: {gain} ({_interval(estimate)})."
    if len(judged) > len(settled):
        others = count_of(
            len(judged) - len(settled), "other difference" if settled else "difference"
        )
        yield f"Within noise: {others}." if settled else f"All {others} are within noise."
    elif measured and not judged:
        yield "One seed gives no verdict: any difference between rows may be seed noise alone."
    claims = [(own, e) for own, e in measured if own.published and own.contrast.kind == "reference"]
    if claims and table.cells[0].record.scale != "paper":
        yield "This is a scaled-down replication, so it cannot refute a claim made at full size."
    for own, estimate in {own.metric: (own, e) for own, e in claims}.values():
        yield (
            f"The paper gives {own.contrast.title} {own.published:+z.1f} {TITLES[own.metric]}. "
            f"Measured here: {estimate.difference:+z.1f}, {verdict(estimate)}."
        )


def _interval(estimate: Estimate) -> str:
    return "{:+z.1f} to {:+z.1f}".format(*estimate.interval)
