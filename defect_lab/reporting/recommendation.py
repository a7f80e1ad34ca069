"""Which row to deploy, and at which thresholds. Validation chooses; test only reports."""

from collections.abc import Iterator

import pandas as pd

from defect_lab.reporting.document import Block, Commands, Grid, Heading, Points
from defect_lab.reporting.operating_point import point_sentences, point_table
from defect_lab.reporting.results import Table
from defect_lab.runs.predictions import operating_point
from defect_lab.studies.cells import Cell


def best_row(table: Table) -> str | None:
    """By mean validation mAP50:95, among the rows within the latency budget if there is one."""
    rows, budget = table.by_row, table.cells[0].config.max_latency_ms
    scores = rows["val_map50_95"] if budget is None else rows["val_map50_95"][_ms(table) <= budget]
    return str(scores.idxmax()) if scores.notna().any() else None


def budget_finding(table: Table) -> Iterator[str]:
    budget, row, times = table.cells[0].config.max_latency_ms, best_row(table), _ms(table)
    if budget is None:
        return
    if row is not None:
        yield (
            f"The best row within {budget:g} ms an image is {row}: {times[row]:.1f} ms, and "
            f"{table.by_row['map50'][row]:.1f} test mAP50. Validation chose it."
        )
    elif times.notna().any():
        yield (
            f"No row fits {budget:g} ms an image. The fastest is {times.idxmin()}, at "
            f"{times.min():.1f} ms. Its export is usually faster."
        )
    else:
        yield f"No row is timed yet, so none is named for the budget of {budget:g} ms."


def recommendation(table: Table) -> Iterator[Block]:
    if (row := best_row(table)) is None:
        return
    cell = max(
        (cell for cell in table.finished if cell.record.row == row),
        key=lambda cell: cell.run.metrics(cell.record.evaluation)["val"].map50_95,
    )
    point = operating_point(cell.run, cell.record.evaluation, cell.config.goal)
    headers, lines = point_table(point)
    within = "" if cell.config.max_latency_ms is None else " within the latency budget"
    yield Heading(3, "Operating point")
    yield Points(
        [
            f"{row} has the best validation mAP50:95{within}, though its lead may be noise. "
            f"Its best run there is {cell.run.id}, with seed {cell.spec.seed}.",
            *point_sentences(point),
        ]
    )
    yield from (Grid(pd.DataFrame(lines, columns=headers)), Commands(_export_command(cell)))


def _export_command(cell: Cell) -> str:
    settings = {"run": cell.run.id, **cell.config.goal.model_dump(exclude_defaults=True)}
    own = cell.run.own_evaluation().suppression
    # A run's rows may differ in suppression, and their number may grow.
    if cell.record.evaluation.suppression != own or own.method != "hard":
        values = vars(cell.record.evaluation.suppression)
        settings |= {f"suppression.{key}": value for key, value in values.items()}
    shown = (f"{key}={'null' if value is None else value}" for key, value in settings.items())
    return " ".join(["defect-lab export", *shown])


def _ms(table: Table) -> pd.Series[float]:
    return 1000 / table.by_row["fps"]
