"""`defect-lab status`."""

from collections import Counter

from defect_lab.cli.output import percent, show, text_table
from defect_lab.runs.mirror_control import update_mirror
from defect_lab.runs.spec import RunSpec
from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from defect_lab.studies.display import say
from defect_lab.studies.overrides import key_of
from defect_lab.studies.progress import Progress, progress_of, seconds_left, total_seconds_left
from defect_lab.text import duration

_MOST_SECONDS_FOR_MLFLOW = 6


def run(composer: Composer) -> None:
    cells = _cells(composer)
    left, total = seconds_left(cells), total_seconds_left(cells)
    lines = (
        (
            *(cell.run, cell.experiment, cell.data, cell.row, cell.seed),
            *[cell.fold] * any(other.fold is not None for other in cells),
            "pruned" if cell.pruned else cell.state,
            f"{cell.epoch}/{cell.epochs}",
            percent(cell.val_map50),
            duration(seconds) if seconds else "",
        )
        for cell, seconds in zip(cells, left, strict=True)
    )
    fold = ["Fold"] * any(cell.fold is not None for cell in cells)
    headers = "Run", "Study", "Data", "Row", "Seed", *fold, "State", "Epoch", "Val mAP50", "Left"
    states = Counter("pruned" if cell.pruned else cell.state for cell in cells)
    summary = ", ".join(f"{count} {state}" for state, count in states.items())
    summary = summary or f"No runs yet in {composer.workspace.root}. workspace=DIR picks another"
    entries = [
        {**cell._asdict(), "seconds_left": seconds}
        for cell, seconds in zip(cells, left, strict=True)
    ]
    show(
        composer,
        {"cells": entries, "seconds_left": total},
        text_table(headers, lines) if cells else "",
        "\n".join(
            dict.fromkeys(f"{cell.run} failed. {cell.cause}" for cell in cells if cell.cause)
        ),
        f"{summary}." + (f" About {duration(total)} left." if total else ""),
    )
    # A live sweep keeps MLflow current by itself.
    if not states["running"]:
        update_mirror(composer.workspace, say, _MOST_SECONDS_FOR_MLFLOW)


def _cells(composer: Composer) -> list[Progress]:
    """Those that the command names, or else all of the workspace."""
    if set(map(key_of, composer.overrides)) - {"workspace", "json"}:
        return [progress_of(cell.run, cell.spec, cell.record) for cell in expand(composer).cells]
    cells = [
        progress_of(run, spec, record)
        for run in composer.workspace.runs()
        for spec in [RunSpec.read(run.spec_file)]
        for record in run.cells()
    ]
    return sorted(cells, key=lambda cell: (cell.experiment, cell.data, cell.seed, cell.row))
