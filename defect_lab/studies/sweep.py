"""Trains and evaluates whatever a study still lacks."""

from collections.abc import Callable, Sequence
from functools import partial

from defect_lab.errors import UserError
from defect_lab.runs.job import Job, TrainerSettings
from defect_lab.runs.mirror_control import mirroring, update_mirror
from defect_lab.studies.cells import Cell, Study
from defect_lab.studies.checking import Findings, check
from defect_lab.studies.cluster import Cluster
from defect_lab.studies.display import Display, say
from defect_lab.studies.machine import Slot, divide, external_ranks, is_first_rank, memory
from defect_lab.studies.pool import run_jobs
from defect_lab.studies.registration import jobs_for, register
from defect_lab.text import count_of, duration

_START_UP_SECONDS = 10

Launch = Callable[[Sequence[Job], Callable[[], None]], dict[str, str]]
"""Runs jobs, calling back while it waits, and gives the cause of each failure by run."""


class Sweep:
    """Making one checks every model and writes no run. `plan` says what `run` will do."""

    def __init__(self, study: Study, cluster: Cluster) -> None:
        self._study, self._trainer = study, _one_trainer(study.cells)
        trainings = len({cell.run.id for cell in study.cells})
        if external_ranks() and trainings > 1:
            raise UserError("Under torchrun, train one run per command. For a study: trainer=ddp.")
        self.todo = [cell for cell in study.cells if cell.state() != "done"]
        self.seconds: float | None = None
        scales = ", ".join(dict.fromkeys(cell.record.scale for cell in study.cells))
        cells = count_of(len(study.cells), "cell")
        self.plan = f"{study.name}: {len(self.todo)} of {cells} to do at scale={scales}."
        self.plan += "".join(dict.fromkeys(_sizes(c) for c in self.todo if c.config.automatic))
        self._launch: Launch = cluster.run_jobs
        if self.todo and cluster.is_chosen:
            # The machine that submits is not the one that trains.
            elsewhere = {"accelerator": "cpu", "devices": 1, "precision": "auto"}
            check(self.todo, self._trainer.model_copy(update=elsewhere), rehearse=False)
        elif self.todo:
            findings = check(self.todo, self._trainer, rehearse=not external_ranks())
            slots = divide(self._trainer, findings.gpus, trainings, findings.bytes_per_job)
            self._launch, self.seconds = partial(run_jobs, slots), _seconds(slots, findings)
            self.plan += f" {count_of(len(slots), 'job')} at a time, with {_describe(slots[0])}."
            self.plan += f" Expect about {duration(self.seconds)}." if self.seconds else ""
            if findings.bytes_per_job > memory():
                needed = findings.bytes_per_job / 2**30
                self.plan += f" A job may need {needed:.0f} GiB, more than this machine has."

    def run(self) -> dict[str, str]:
        """The cause of each failure, by run."""
        for cell in self._study.cells:
            register(cell)
        jobs = jobs_for(self.todo, self._study.workspace, self._trainer)
        if not is_first_rank():
            return self._launch(jobs, lambda: None) if jobs else {}
        if not jobs:
            update_mirror(self._study.workspace, say)
            return {}
        with mirroring(self._study.workspace, say), Display(self.todo) as display:
            return self._launch(jobs, display.refresh)


def _one_trainer(cells: Sequence[Cell]) -> TrainerSettings:
    trainer, *others = dict.fromkeys(cell.config.trainer for cell in cells)
    if others:
        raise UserError("trainer settings cannot be an axis: they are no part of a run's identity.")
    return trainer


def _sizes(cell: Cell) -> str:
    recipe = cell.spec.recipe
    sizes = f"{recipe.image_size} px, batch {recipe.batch_size}, {count_of(recipe.epochs, 'epoch')}"
    return f" Sized to {cell.record.data}: {sizes}."


def _describe(slot: Slot) -> str:
    if slot.gpus:
        return count_of(len(slot.gpus), "GPU")
    return count_of(slot.threads, "thread") + f" in each of {slot.ranks} ranks" * (slot.ranks > 1)


def _seconds(slots: Sequence[Slot], findings: Findings) -> float | None:
    if not findings.seconds:
        return None
    # Threads of one job gain less than separate jobs do.
    speed = slots[0].ranks * (1 if slots[0].gpus else slots[0].threads ** 0.7)
    each = [seconds / speed + _START_UP_SECONDS for seconds in findings.seconds.values()]
    return float(max(sum(each) / len(slots), *each))
