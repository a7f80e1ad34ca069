"""Has every model tried before the first one trains, in a process that may crash."""

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from defect_lab.errors import UserError
from defect_lab.files import digest_of
from defect_lab.processes import child_environment, start_child
from defect_lab.runs.job import Check, Checks, TrainerSettings
from defect_lab.studies.cells import Cell
from defect_lab.studies.machine import rank_count

# Augmentation, the optimiser, validation and checkpoints, as measured on CPUs.
_OVERHEAD = 1.35


@dataclass
class Findings:
    gpus: int = 0
    bytes_per_job: int = 0
    seconds: dict[str, float] = field(default_factory=dict)
    """By run, for the rest of its training on one GPU or one core. A failed trial has none."""


def check(cells: Sequence[Cell], trainer: TrainerSettings, rehearse: bool = True) -> Findings:
    """A model that cannot be built or cannot predict stops everything.

    One that fails only in training does not: its own cell records that.
    """
    keys = {cell.run.id: _key(cell) for cell in cells}
    distinct: dict[str, Cell] = {}
    for cell in cells:
        distinct.setdefault(keys[cell.run.id], cell)
    checks = {
        key: Check(
            row=cell.record.row,
            spec=cell.spec,
            size=cell.spec.recipe.preprocessing.extent(s.size for s in cell.dataset.part("train")),
            rehearse=rehearse and not cell.run.is_trained(),
        )
        for key, cell in distinct.items()
    }
    answers = _ask(
        Checks(
            workspace=cells[0].workspace.root if cells else Path(), trainer=trainer, checks=checks
        )
    )
    if "cause" in answers or "gpus" not in answers:
        raise UserError(answers.get("cause", f"Building {answers.get('row', 'a model')} crashed."))
    findings = Findings(gpus=answers["gpus"])
    for cell in cells:
        recipe = cell.spec.recipe
        if not cell.run.is_trained():
            _require_equal_shares(recipe.batch_size, rank_count(trainer, findings.gpus))
        if keys[cell.run.id] in answers:
            per_image, memory = answers[keys[cell.run.id]]
            tiles = recipe.preprocessing.tile_counts(s.size for s in cell.dataset.part("train"))
            epochs = range(len(cell.run.history().epochs), recipe.epochs)
            areas = (recipe.augmentation.size_share(epoch, recipe.epochs) ** 2 for epoch in epochs)
            images = sum(tiles) * sum(areas)
            findings.seconds[cell.run.id] = per_image * images * _OVERHEAD
            findings.bytes_per_job = max(findings.bytes_per_job, memory)
    return findings


def count_gpus(trainer: TrainerSettings) -> int:
    return check([], trainer).gpus


def _key(cell: Cell) -> str:
    recipe = cell.spec.recipe
    shape = recipe.image_size, recipe.batch_size, cell.record.data, cell.run.is_trained()
    return digest_of([cell.spec.model_dump(include={"network", "weights"}), shape])


def _ask(checks: Checks) -> dict[str, Any]:
    arguments = ["defect_lab.training.preflight"]
    process = start_child(arguments, child_environment(threads=1), stderr=subprocess.DEVNULL)
    assert process.stdin is not None
    assert process.stdout is not None
    with process:
        try:
            process.stdin.write(checks.model_dump_json().encode() + b"\n")
            process.stdin.flush()
            return {
                key: value for line in process.stdout for key, value in json.loads(line).items()
            }
        finally:
            process.kill()


def _require_equal_shares(batch_size: int, ranks: int) -> None:
    if batch_size % ranks:
        raise UserError(
            f"recipe.batch_size is {batch_size}, which {ranks} processes cannot share equally. "
            f"Use {batch_size + -batch_size % ranks}."
        )
