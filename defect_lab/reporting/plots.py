"""A study's figures, as SVG whose text the viewer sets, so that any script shows."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from defect_lab.evaluation.ranking import RECALLS
from defect_lab.reporting.comparisons import METRICS, Comparison
from defect_lab.reporting.examples import confusions
from defect_lab.reporting.results import Table
from defect_lab.reporting.tables import TITLES
from defect_lab.studies.cells import Cell

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "defect-lab",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_VERDICT_COLOURS = {"better": "#1b7837", "worse": "#c62828"}
_MOST_NUMBERED_CLASSES = 15


def as_svg(draw: Callable[[Figure], None]) -> bytes:
    buffer = io.BytesIO()
    # Matplotlib warns of glyphs that its own font lacks, though the viewer draws them.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        draw(figure := Figure(figsize=(9.5, 3.6), layout="constrained"))
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def forest(comparisons: Sequence[Comparison], figure: Figure) -> None:
    figure.set_figheight(1 + 0.28 * len(comparisons) / len(METRICS))
    for axes, metric in zip(figure.subplots(1, len(METRICS), sharey=True), METRICS, strict=True):
        own = [comparison for comparison in comparisons if comparison.metric == metric]
        for place, comparison in enumerate(own):
            if estimate := comparison.estimate:
                colour = _VERDICT_COLOURS.get(estimate.verdict, "#445")
                axes.plot(estimate.interval, [place, place], color=colour)
                axes.plot(estimate.difference, place, "o", color=colour)
            if comparison.published is not None:
                axes.plot(comparison.published, place, "D", color="#e69100", fillstyle="none")
        titles = (c.contrast.title + " (all rows)" * (c.contrast.kind == "effect") for c in own)
        axes.set_yticks(range(len(own)), list(titles))
        axes.axvline(0, color="#aab", linewidth=1)
        axes.set(xlabel=f"gain in {TITLES[metric]}", ylim=(len(own) - 0.5, -0.5))


def accuracy_against_cost(table: Table, figure: Figure) -> None:
    costs = {"deployed_gflops": "deployed GFLOPs", "fps": "FPS"}
    for axes, (cost, title) in zip(figure.subplots(1, 2, sharey=True), costs.items(), strict=True):
        for row, colour in _colours(table).items():
            line = table.by_row.loc[[row]]
            spread = line["map50_sd"].fillna(0)
            axes.errorbar(line[cost], line["map50"], spread, fmt="o", color=colour)
        axes.set(xlabel=title, ylabel="test mAP50")
        axes.label_outer()
    _legend(table, figure)


def training_curves(table: Table, figure: Figure) -> None:
    points = pd.DataFrame(
        (
            cell.record.row,
            number,
            sum(epoch.losses.values()),
            100 * (epoch.validation or {}).get("map50", np.nan),
        )
        for cell in table.finished
        for number, epoch in enumerate(cell.run.history().epochs, start=1)
    )
    means = points.groupby([0, 1]).mean()
    titles = {2: "training loss", 3: "validation mAP50"}
    for axes, (column, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for row, colour in _colours(table).items():
            axes.plot(means[column][row].dropna(), ".-", color=colour, markersize=3, linewidth=1.2)
        axes.set(xlabel="epoch", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(table, figure)


def precision_and_recall(table: Table, figure: Figure) -> None:
    axes = figure.add_subplot(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    for row, colour in _colours(table).items():
        curves = [
            table.ranking(cell).precisions() for cell in table.finished if cell.record.row == row
        ]
        axes.plot(RECALLS, np.mean(curves, axis=0), color=colour, linewidth=1.2)
    _legend(table, figure)


def confusion_matrices(table: Table, cells: Sequence[Cell], figure: Figure) -> None:
    names = [*cells[0].dataset.classes, "background"]
    figure.set_figheight(4.6)
    for axes, cell in zip(figure.subplots(1, len(cells), squeeze=False)[0], cells, strict=True):
        counts = confusions(table, cell).sum(axis=0)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
        for y, x in np.argwhere(counts) if len(names) <= _MOST_NUMBERED_CLASSES else ():
            colour = "white" if shares[y, x] > 0.5 else "black"
            axes.text(x, y, counts[y, x], ha="center", va="center", color=colour)
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(names)), names)
        axes.set(title=cell.record.row, xlabel="detected", ylabel="labelled")


def _colours(table: Table) -> dict[str, tuple[float, float, float, float]]:
    rows = table.first_of_each_row(table.finished)
    palette = matplotlib.colormaps["tab10" if len(rows) <= 10 else "tab20"]
    return {row: palette(index % palette.N) for index, row in enumerate(rows)}


def _legend(table: Table, figure: Figure) -> None:
    colours = _colours(table)
    marks = [Line2D([], [], color=colour, marker="o") for colour in colours.values()]
    figure.legend(marks, list(colours), loc="outside right upper", frameon=False)
