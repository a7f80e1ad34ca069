"""Measures the FPS of finished cells, side by side."""

from collections.abc import Sequence
from pathlib import Path

from defect_lab.data.dataset import spread
from defect_lab.data.prepared import read_sample
from defect_lab.evaluation.figures import Speed
from defect_lab.files import digest_of
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.cells import Cell

_IMAGES = 16


def is_training(workspace: Workspace) -> bool:
    return any(run.is_locked() for run in workspace.runs())


def stored_speeds(cells: Sequence[Cell]) -> list[Speed] | None:
    """Only speeds that were measured together compare."""
    speeds = [Speed.read_if_present(file) for file in _files(cells)]
    return None if None in speeds else [speed for speed in speeds if speed]


def time_cells(cells: Sequence[Cell]) -> list[Speed]:
    """On validation images, so that suppression has real candidates to work on."""
    from defect_lab.evaluation.hardware import choose_device
    from defect_lab.evaluation.speed import Contender, measure_speeds
    from defect_lab.runs.checkpoints import trained_detector

    contenders = []
    for cell in cells:
        samples, prepare = cell.dataset.part("val"), cell.spec.recipe.preprocessing
        device = choose_device(cell.config.trainer.accelerator)
        contenders.append(
            Contender(
                trained_detector(cell.run).deployed().to(device),
                prepare,
                cell.record.evaluation.suppression,
                [prepare(read_sample(cell.dataset, sample)) for sample in spread(samples, _IMAGES)],
            )
        )
    speeds = measure_speeds(contenders)
    for speed, file in zip(speeds, _files(cells), strict=True):
        speed.write(file)
    return speeds


def _files(cells: Sequence[Cell]) -> list[Path]:
    company = digest_of(sorted((cell.run.id, cell.record.evaluation.key) for cell in cells))[:12]
    return [cell.run.speed_file(cell.record.evaluation, company) for cell in cells]
