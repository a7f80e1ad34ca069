"""Scores a finished run again, with its own suppression or the command line's."""

import json
from collections.abc import Sequence

from defect_lab.data.dataset import Dataset
from defect_lab.data.loading import open_dataset
from defect_lab.errors import UserError
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.job import Job
from defect_lab.runs.records import DataLocation, Evaluation
from defect_lab.runs.spec import RunSpec
from defect_lab.studies.cells import Cell
from defect_lab.studies.composition import Composer
from defect_lab.studies.machine import divide
from defect_lab.studies.options import SHIPPED
from defect_lab.studies.overrides import key_of
from defect_lab.studies.pool import run_jobs
from defect_lab.studies.registration import jobs_for, snapshot


def named_run(composer: Composer) -> RunFolder:
    if not composer.config.run:
        raise UserError("Name the run: run=ID. `defect-lab status` lists the ids.")
    run = composer.workspace.find_run(composer.config.run)
    run.require_trained()
    return run


def evaluate_run(composer: Composer, run: RunFolder) -> Evaluation:
    """A stored evaluation is reused, and then needs no data."""
    # The default suppression follows the run's own recipe.
    spec = RunSpec.read(run.spec_file)
    own = spec.recipe.model_dump(include={"validation_iou", "validation_vote_iou"})
    defaults = [f"recipe.{key}={json.dumps(value)}" for key, value in own.items()]
    config = composer.compose([*defaults, *composer.first_job])
    groups = {key_of(override).partition(".")[0] for override in composer.overrides}
    is_chosen = groups & {"suppression", "component", "ablation"}
    if config.recipe.tiling and not spec.recipe.tiling:
        raise UserError(f"{run.id} was trained on whole images. Train with component=tiling.")
    evaluation = Evaluation(suppression=config.suppression) if is_chosen else run.own_evaluation()
    if run.is_evaluated(evaluation) and not _data_overrides(composer):
        return evaluation
    job = Job(
        workspace=composer.workspace.root,
        run_id=run.id,
        dataset_file=snapshot(data_of(composer, run), composer.workspace),
        evaluations=(evaluation,),
        trainer=config.trainer,
    )
    _carry_out([job])
    return evaluation


def data_of(composer: Composer, run: RunFolder) -> Dataset:
    """The run's own data. The command line tells only where they have moved."""
    moved = {name: getattr(composer.config.data, name) for name in _data_overrides(composer)}
    settings = DataLocation.read(run.data_file).settings
    if "root" not in moved and settings.root and not settings.root.exists():
        raise UserError(f"The data of {run.id} have left {settings.root}. Pass data.root=DIR.")
    if settings.benchmark_split and not settings.benchmark_split.exists():
        # It is a file of the package, which has been installed elsewhere since.
        moved.setdefault("benchmark_split", SHIPPED / "conf/data" / settings.benchmark_split.name)
    dataset = open_dataset(settings.model_copy(update=moved), composer.workspace.cache)
    if dataset.digest != RunSpec.read(run.spec_file).data.digest:
        raise UserError(
            f"The images, labels or split in {dataset.root} are not those that {run.id} was "
            "trained with. Pass the original copy as data.root=DIR."
        )
    return dataset


def _data_overrides(composer: Composer) -> list[str]:
    keys = map(key_of, composer.overrides)
    return [key.split(".")[1] for key in keys if key.startswith("data.")]


def add_evaluations(cells: Sequence[Cell], evaluations: tuple[Evaluation, ...]) -> None:
    """Makes those that these finished cells' runs lack."""
    if lacking := [c for c in cells if not all(map(c.run.is_evaluated, evaluations))]:
        jobs = jobs_for(lacking, lacking[0].workspace, lacking[0].config.trainer)
        _carry_out([job.model_copy(update={"evaluations": evaluations}) for job in jobs])


def _carry_out(jobs: Sequence[Job]) -> None:
    # One at a time, since nothing here knows how many GPUs there are.
    alone = jobs[0].trainer.model_copy(update={"devices": 1})
    for run, cause in run_jobs(divide(alone, gpus=0, trainings=1, bytes_per_job=0), jobs).items():
        raise UserError(f"{run} cannot be evaluated. {cause}")
