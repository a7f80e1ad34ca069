"""Trains and evaluates whatever a study still lacks."""

from collections.abc import Callable, Sequence
from functools import partial

from defect_lab.errors import UserError
from defect_lab.runs.job import Job, TrainerSettings
from defect_lab.runs.mirror_control import mirroring
from defect_lab.studies.cells import Cell, Study
from defect_lab.studies.checking import Findings, check
from defect_lab.studies.cluster import Cluster
from defect_lab.studies.display import Display, say
from defect_lab.studies.machine import Slot, divide, external_ranks, is_first_rank
from defect_lab.studies.pool import run_jobs
from defect_lab.studies.registration import jobs_for, register
from defect_lab.text import count_of, duration

_START_UP_SECONDS = 10

Launch = Callable[[Sequence[Job], Callable[[], None]], dict[str, str]]
"""Runs jobs, calling back while it waits, and gives the cause of each failure by run."""


def run_study(study: Study, cluster: Cluster) -> dict[str, str]:
    """The cause of each failure, by run."""
    trainer = _one_trainer(study.cells)
    trainings = len({cell.run.id for cell in study.cells})
    if external_ranks() and trainings > 1:
        raise UserError(
            "Under torchrun, train one run per command. trainer=ddp runs whole studies."
        )
    todo = [cell for cell in study.cells if cell.state() != "done"]
    launch: Launch | None = None
    if todo and cluster.is_chosen:
        # The machine that submits is not the one that trains.
        elsewhere = {"accelerator": "cpu", "devices": 1, "precision": "auto"}
        check(todo, trainer.model_copy(update=elsewhere), rehearse=False)
        launch = cluster.run_jobs
    elif todo:
        findings = check(todo, trainer, rehearse=not external_ranks())
        slots = divide(trainer, findings.gpus, trainings, findings.bytes_per_job)
        launch = partial(run_jobs, slots)
        if is_first_rank():
            say(_plan(study, todo, slots, findings))
    for cell in study.cells:
        register(cell)

    jobs = jobs_for(todo, study.workspace, trainer)
    if not is_first_rank():
        return launch(jobs, lambda: None) if launch else {}
    with mirroring(study.workspace, say, busy=bool(todo)):
        if launch is None:
            return {}
        with Display(todo) as display:
            return launch(jobs, display.refresh)


def _one_trainer(cells: Sequence[Cell]) -> TrainerSettings:
    trainer, *others = dict.fromkeys(cell.config.trainer for cell in cells)
    if others:
        raise UserError("trainer settings cannot be an axis: they are no part of a run's identity.")
    return trainer


def _plan(study: Study, todo: Sequence[Cell], slots: Sequence[Slot], findings: Findings) -> str:
    slot, scales = slots[0], ", ".join(dict.fromkeys(cell.record.scale for cell in todo))
    units = count_of(len(slot.gpus), "GPU") if slot.gpus else count_of(slot.threads, "thread")
    ranks = f" in each of {slot.ranks} processes" if slot.ranks > 1 and not slot.gpus else ""
    plan = (
        f"{len(todo)} of {count_of(len(study.cells), 'cell')} to do at scale={scales}: "
        f"{count_of(len(slots), 'job')} at a time, with {units}{ranks}."
    )
    if not findings.seconds:
        return plan
    # Threads of one job gain less than separate jobs do.
    speed = slot.ranks * (1 if slot.gpus else slot.threads**0.7)
    seconds = max(sum(findings.seconds.values()) / len(slots), *findings.seconds.values()) / speed
    return f"{plan} Expect about {duration(seconds + _START_UP_SECONDS)}."
