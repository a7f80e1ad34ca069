"""Scores a finished run again, with its own suppression or the command line's."""

from collections.abc import Sequence

from defect_lab.data.loading import open_dataset
from defect_lab.errors import UserError
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.job import Job
from defect_lab.runs.records import DataLocation, Evaluation
from defect_lab.runs.spec import RunSpec
from defect_lab.studies.cells import Cell
from defect_lab.studies.composition import Composer
from defect_lab.studies.machine import divide
from defect_lab.studies.overrides import key_of
from defect_lab.studies.pool import run_jobs
from defect_lab.studies.registration import jobs_for, snapshot


def evaluate_run(composer: Composer, run: RunFolder) -> Evaluation:
    """A stored evaluation is reused, and then needs no data."""
    spec = RunSpec.read(run.spec_file)
    if not run.is_trained():
        raise UserError(f"{run.id} has not finished training. Run its `train` command again.")
    # The default suppression follows the run's own recipe.
    own_iou = f"recipe.validation_iou={spec.recipe.validation_iou}"
    config = composer.compose([own_iou, *composer.first_job])
    used = {cell.evaluation.suppression for cell in run.cells()}
    groups = {key_of(override).partition(".")[0] for override in composer.overrides}
    is_chosen = len(used) != 1 or groups & {"suppression", "component", "ablation"}
    evaluation = Evaluation(suppression=config.suppression if is_chosen else used.pop())
    given = [key for key in map(key_of, composer.overrides) if key.startswith("data.")]
    if run.is_evaluated(evaluation) and not given:
        return evaluation

    # The command line tells only where the run's own data have moved.
    moved = {name: getattr(config.data, name) for key in given for name in [key.split(".")[1]]}
    settings = DataLocation.read(run.data_file).settings.model_copy(update=moved)
    dataset = open_dataset(settings, composer.workspace.cache)
    if dataset.digest != spec.data.digest:
        raise UserError(
            f"The images, labels or split in {dataset.root} are not those that {run.id} was "
            "trained with. Pass the original copy as data.root=DIR."
        )
    job = Job(
        workspace=composer.workspace.root,
        run_id=run.id,
        dataset_file=snapshot(dataset, composer.workspace),
        evaluations=(evaluation,),
        trainer=config.trainer,
    )
    _carry_out([job])
    return evaluation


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
