"""Lays down the run folders that workers start from."""

from collections.abc import Sequence
from pathlib import Path

from defect_lab.data.dataset import Dataset
from defect_lab.data.split_file import format_split_file
from defect_lab.files import digest_of, write_text
from defect_lab.runs.job import Job, TrainerSettings
from defect_lab.runs.records import DataLocation
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.cells import Cell


def register(cell: Cell) -> None:
    """Changes nothing that a finished run has stored, but for where its data now lie."""
    run, location = cell.run, DataLocation(settings=cell.config.data)
    if not run.spec_file.exists():
        write_text(run.split_file, format_split_file(cell.dataset.samples))
        cell.spec.write(run.spec_file)
    location.write_if_changed(run.data_file)
    cell.record.write_if_changed(run.cell_file(cell.record))


def jobs_for(cells: Sequence[Cell], workspace: Workspace, trainer: TrainerSettings) -> list[Job]:
    """One job per run, in the order of `cells`."""
    by_run: dict[str, list[Cell]] = {}
    for cell in cells:
        by_run.setdefault(cell.run.id, []).append(cell)
    datasets = {id(cell.dataset): cell.dataset for cell in cells}
    files = {key: snapshot(dataset, workspace) for key, dataset in datasets.items()}
    return [
        Job(
            workspace=workspace.root,
            run_id=run_id,
            dataset_file=files[id(sharers[0].dataset)],
            evaluations=tuple(dict.fromkeys(cell.record.evaluation for cell in sharers)),
            trainer=trainer,
        )
        for run_id, sharers in by_run.items()
    ]


def snapshot(dataset: Dataset, workspace: Workspace) -> Path:
    text = dataset.model_dump_json()
    file = workspace.cache / "datasets" / f"{digest_of(text)[:24]}.json"
    if not file.exists():
        write_text(file, text)
    return file
