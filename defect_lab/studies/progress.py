"""How far each cell has come, and how long the rest will take."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import CellRecord, State
from defect_lab.runs.spec import RunSpec


class Progress(NamedTuple):
    run: str
    experiment: str
    data: str
    row: str
    seed: int
    fold: int | None
    state: State
    pruned: bool
    epoch: int
    epochs: int
    val_map50: float | None
    """Of the best epoch so far."""
    seconds_per_epoch: float | None
    cause: str | None

    @property
    def epochs_left(self) -> int:
        return 0 if self.state in ("done", "failed") or self.pruned else self.epochs - self.epoch


def progress_of(run: RunFolder, spec: RunSpec, record: CellRecord) -> Progress:
    state, history = run.state(record.evaluation), run.history()
    best = history.epochs[history.best].validation if history.epochs else None
    score = (
        run.metrics(record.evaluation)["val"].map50 if state == "done" else best and best["map50"]
    )
    recent = [epoch.seconds for epoch in history.epochs[-12:]]
    return Progress(
        run=run.id,
        experiment=record.experiment,
        data=record.data,
        row=record.row,
        seed=spec.seed,
        fold=record.fold,
        state=state,
        pruned=record.pruned and state != "done",
        epoch=len(history.epochs),
        epochs=spec.recipe.epochs,
        val_map50=score if isinstance(score, float) else None,
        seconds_per_epoch=statistics.mean(recent) if recent else None,
        cause=run.cause_of_failure() if state == "failed" else None,
    )


def seconds_left(cells: Sequence[Progress]) -> list[float | None]:
    """By cell. One that has not started goes by its row's other seeds, or else by all rows."""
    paces: dict[object, list[float]] = defaultdict(list)
    for cell in cells:
        if cell.seconds_per_epoch is not None:
            for kin in ((cell.data, cell.row), cell.data):
                paces[kin].append(cell.seconds_per_epoch)
    left: list[float | None] = []
    for cell in cells:
        known = paces[cell.data, cell.row] or paces[cell.data]
        pace = cell.seconds_per_epoch or (statistics.mean(known) if known else None)
        left.append(pace * cell.epochs_left if pace else None if cell.epochs_left else 0.0)
    return left


def total_seconds_left(cells: Sequence[Progress]) -> float | None:
    """With as many jobs at a time as are running now."""
    by_run = dict(zip((cell.run for cell in cells), seconds_left(cells), strict=True))
    known = [seconds for seconds in by_run.values() if seconds is not None]
    if len(known) < len(by_run):
        return None
    jobs = len({cell.run for cell in cells if cell.state == "running"})
    return max([sum(known) / max(jobs, 1), *known])
