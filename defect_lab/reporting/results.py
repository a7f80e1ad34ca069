"""Gathers a study's figures from its run folders. Accuracies become percentages here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from defect_lab.evaluation.figures import ACCURACIES, Speed
from defect_lab.evaluation.ranking import Ranking
from defect_lab.runs.predictions import Predictions, load_predictions
from defect_lab.runs.records import Result, State, Transfer
from defect_lab.studies.cells import Cell, Study

VALIDATION = tuple(f"val_{name}" for name in ACCURACIES)
COSTS = ("gflops", "params", "deployed_gflops", "deployed_params")


@dataclass
class Table:
    """The cells of one data set."""

    title: str
    cells: list[Cell]
    states: list[State]
    speeds: dict[str, Speed]
    """By row."""
    _rankings: dict[Path, Ranking] = field(default_factory=dict)

    def predictions(self, cell: Cell) -> Predictions:
        return load_predictions(cell.run.predictions_file(cell.record.evaluation, "test"))

    def ranking(self, cell: Cell) -> Ranking:
        key = cell.run.evaluation_folder(cell.record.evaluation)
        if key not in self._rankings:
            self._rankings[key] = Ranking(*self.predictions(cell)[1:])
        return self._rankings[key]

    @property
    def finished(self) -> list[Cell]:
        return [
            cell for cell, state in zip(self.cells, self.states, strict=True) if state == "done"
        ]

    @cached_property
    def components(self) -> dict[str, str]:
        """Each label by name."""
        return {name: c.config.label(name) for c in self.cells for name in c.config.components}

    def first_of_each_row(self, cells: Sequence[Cell] | None = None) -> dict[str, Cell]:
        firsts: dict[str, Cell] = {}
        for cell in self.cells if cells is None else cells:
            firsts.setdefault(cell.record.row, cell)
        return firsts

    @cached_property
    def by_cell(self) -> pd.DataFrame:
        lines = [_line(cell, state) for cell, state in zip(self.cells, self.states, strict=True)]
        return pd.DataFrame(lines, columns=[*_LINE_KEYS, *ACCURACIES, *VALIDATION, *COSTS])

    @cached_property
    def by_row(self) -> pd.DataFrame:
        """Means and sample deviations over the finished seeds and folds."""
        rows, groups = self.first_of_each_row(), self.by_cell.groupby("row", sort=False)
        frame = pd.DataFrame({"data": self.title, "row": list(rows)}, index=list(rows))
        for name in self.components:
            frame[f"component_{name}"] = [name in cell.config.components for cell in rows.values()]
        frame["runs"], frame["planned_runs"] = groups["map50"].count(), groups.size()
        for name in (*ACCURACIES, *VALIDATION):
            frame[name], frame[f"{name}_sd"] = groups[name].mean(), groups[name].std()
        for name in COSTS:
            frame[name] = groups[name].first()
        if any(cell.spec.weights for cell in self.cells):
            transfers = {
                row: transfer_of(c) for row, c in self.first_of_each_row(self.finished).items()
            }
            shares = {row: 100 * own.share if own else 0 for row, own in transfers.items()}
            frame["pretrained"] = pd.Series(shares, dtype=float)
        frame["fps"] = pd.Series(
            {row: speed.fps for row, speed in self.speeds.items()}, dtype=float
        )
        quoted = pd.DataFrame([published(cell) for cell in rows.values()], index=list(rows))
        return frame.join(quoted.add_prefix("published_"))

    def by_class(self) -> pd.DataFrame:
        """Each row's mean test AP50."""
        lines = [
            {
                name: 100 * ap
                for name, ap in cell.run.metrics(cell.record.evaluation)["test"].ap50.items()
            }
            for cell in self.finished
        ]
        frame = pd.DataFrame(lines, index=[cell.record.row for cell in self.finished])
        return frame.groupby(level=0, sort=False).mean()


_LINE_KEYS = ("data", "row", "seed", "fold", "run", "state")


def tables_of(study: Study) -> list[Table]:
    by_title: dict[str, list[Cell]] = {}
    for cell in study.cells:
        by_title.setdefault(cell.record.data, []).append(cell)
    return [
        Table(title, cells, [cell.state() for cell in cells], speeds={})
        for title, cells in by_title.items()
    ]


def _line(cell: Cell, state: State) -> dict[str, Any]:
    record = cell.record
    place = record.data, record.row, cell.spec.seed, record.fold, cell.run.id, state
    line: dict[str, Any] = dict(zip(_LINE_KEYS, place, strict=True))
    if state == "done":
        metrics, cost = cell.run.metrics(record.evaluation), Result.read(cell.run.result_file).cost
        for name in ACCURACIES:
            line[name] = 100 * getattr(metrics["test"], name)
            line[f"val_{name}"] = 100 * getattr(metrics["val"], name)
        line |= {name: getattr(cost, name) for name in COSTS}
    return line


def transfer_of(cell: Cell) -> Transfer | None:
    return Transfer.read_if_present(cell.run.transfer_file)


def published(cell: Cell) -> dict[str, float]:
    of_data = cell.config.study.published.get(cell.config.data.name, {})
    return of_data.get(cell.ablation or "", {})
