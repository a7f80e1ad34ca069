"""Runs a search's trials in parallel, from wherever it last stopped."""

import time
from pathlib import Path

from filelock import FileLock, Timeout

from defect_lab.errors import UserError
from defect_lab.files import digest_of
from defect_lab.runs.job import Job
from defect_lab.runs.mirror_control import mirroring
from defect_lab.runs.records import Result
from defect_lab.studies.cells import Cell, CellMaker, place_of
from defect_lab.studies.checking import check
from defect_lab.studies.composition import ComponentClash, Composer
from defect_lab.studies.display import say
from defect_lab.studies.machine import divide
from defect_lab.studies.overrides import combinations
from defect_lab.studies.pool import POLL_SECONDS, Pool
from defect_lab.studies.registration import jobs_for, register
from defect_lab.studies.search.space import COMPONENT, Parameters, SearchSettings
from defect_lab.studies.search.trials import Trial, Trials
from defect_lab.studies.timing import time_cells

_EXPERIMENT = "searches"


class Search:
    """Named by its base run, space and objectives. A change to any of them starts a new one."""

    def __init__(self, composer: Composer) -> None:
        if len(combinations(composer.overrides)) > 1 or composer.config.choices["study"]:
            raise UserError("A search starts from one config. Put its axes in search.space.")
        self.composer, self._maker = composer, CellMaker(composer)
        self.settings = SearchSettings.checked(composer.config.search, "search")
        self.base = self._maker.cell(
            place_of(composer.config, composer.first_job, set()), _EXPERIMENT
        )
        identity = self.settings.model_dump(exclude={"trials", "prune", "most_cost"})
        self.name = f"search_{digest_of([self.base.run.id, self.base.record.key, identity])[:8]}"
        self.folder = composer.workspace.searches / self.name
        self._active: dict[int, tuple[Cell, Job]] = {}
        self.record = Trials(trials=[])

    def overrides(self, parameters: Parameters) -> list[str]:
        own = self.settings.overrides(parameters, self.composer.config.components)
        return [*self.composer.first_job, *own]

    def cell(self, number: int, parameters: Parameters) -> Cell:
        job = self.overrides(parameters)
        place = place_of(self.composer.compose(job), job, set())
        return self._maker.cell(place._replace(row=f"Trial {number}"), _EXPERIMENT, self.name)

    def run(self) -> None:
        trainer = self.composer.config.trainer
        findings = check([self.base, *self._with_each_component()], trainer)
        slots = divide(trainer, findings.gpus, self.settings.trials, findings.bytes_per_job)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise UserError(f"{self.name} is already running in this workspace.") from None
        with lock, mirroring(self.composer.workspace, say), Pool(slots) as pool:
            self.record = Trials.read_if_present(self._file) or self.record
            for number, trial in enumerate(self.record.trials):
                if trial.state == "running":
                    self._submit(number, self.cell(number, trial.parameters), pool)
            self._fill(pool)
            while pool:
                if self._follow(pool):
                    self._fill(pool)
                time.sleep(POLL_SECONDS)

    @property
    def _file(self) -> Path:
        return self.folder / "trials.json"

    def _with_each_component(self) -> list[Cell]:
        """So that a wrong name or slot stops the search before it starts."""
        cells, names = [], self.settings.components
        values = next(self.record.proposals(self.settings))
        self.cell(0, values | {COMPONENT + name: False for name in names})
        for name in names:
            job = [*self.composer.first_job, f"component=[{name}]"]
            cells.append(
                self._maker.cell(place_of(self.composer.compose(job), job, set()), _EXPERIMENT)
            )
        return cells

    def _fill(self, pool: Pool) -> None:
        if self.settings.cost == "latency":
            # Nothing is timed while anything trains, so these trials run in waves.
            if pool:
                return
            self._time_finished_trials()
        while len(pool) < len(pool.slots) and len(self.record.trials) < self.settings.trials:
            if not self._propose(pool):
                return

    def _propose(self, pool: Pool) -> bool:
        """False once the space holds nothing new."""
        number, trials = len(self.record.trials), self.record.trials
        for parameters in self.record.proposals(self.settings):
            if any(trial.parameters == parameters for trial in trials):
                continue
            try:
                cell = self.cell(number, parameters)
            except ComponentClash:
                continue
            run, evaluation = cell.run.id, cell.record.evaluation.key
            if not any((trial.run, trial.evaluation) == (run, evaluation) for trial in trials):
                epochs = cell.spec.recipe.epochs
                trials.append(
                    Trial(
                        parameters=parameters, run=run, evaluation=evaluation, planned_epochs=epochs
                    )
                )
                self.record.write(self._file)
                self._submit(number, cell, pool)
                return True
        return False

    def _submit(self, number: int, cell: Cell, pool: Pool) -> None:
        register(cell)
        (job,) = jobs_for([cell], self.composer.workspace, cell.config.trainer)
        self._active[number] = cell, job
        pool.submit(job)

    def _follow(self, pool: Pool) -> bool:
        """Whether a trial has ended."""
        failures, before = {id(job): failure for job, failure in pool.poll()}, len(self._active)
        for number, (cell, job) in list(self._active.items()):
            trial = self.record.trials[number]
            is_news = self._read_curve(trial, cell)
            if id(job) in failures:
                self._conclude(trial, cell, failures[id(job)])
            elif is_news and self._may_prune(trial) and self.record.is_weak(number, self.settings):
                pool.cancel(job)
                self._read_curve(trial, cell)
                trial.state = "pruned"
                cell.record.model_copy(update={"pruned": True}).write(
                    cell.run.cell_file(cell.record)
                )
            else:
                continue
            del self._active[number]
            self.record.write(self._file)
            say(_describe(number, trial, self.settings))
        return len(self._active) < before

    def _may_prune(self, trial: Trial) -> bool:
        """With two objectives, a low score alone does not make a trial weak."""
        return (
            self.settings.prune and not self.settings.cost and trial.epochs < trial.planned_epochs
        )

    def _read_curve(self, trial: Trial, cell: Cell) -> bool:
        """Whether it has grown."""
        epochs, before = cell.run.history().epochs, len(trial.curve)
        trial.epochs = len(epochs)
        trial.curve = {
            number: epoch.validation[self.settings.metric]
            for number, epoch in enumerate(epochs, start=1)
            if epoch.validation
        }
        return len(trial.curve) > before

    def _conclude(self, trial: Trial, cell: Cell, failure: str | None) -> None:
        trial.state, trial.cause = ("failed" if failure else "done"), failure
        if not failure:
            trial.score = getattr(
                cell.run.metrics(cell.record.evaluation)["val"], self.settings.metric
            )
            if self.settings.cost != "latency":
                trial.cost = Result.read(cell.run.result_file).cost.deployed_gflops

    def _time_finished_trials(self) -> None:
        """All of them anew, since only speeds that were measured together compare."""
        done = {n: trial for n, trial in enumerate(self.record.trials) if trial.state == "done"}
        if any(trial.cost is None for trial in done.values()):
            cells = [self.cell(number, trial.parameters) for number, trial in done.items()]
            for trial, speed in zip(done.values(), time_cells(cells), strict=True):
                trial.cost = 1000 / speed.fps
            self.record.write(self._file)


def _describe(number: int, trial: Trial, settings: SearchSettings) -> str:
    start = f"Trial {number} ({trial.run})"
    if trial.score is not None:
        return f"{start} scored {100 * trial.score:.1f} in validation {settings.metric}."
    if trial.state == "pruned":
        return f"{start} was pruned after {trial.epochs} of {trial.planned_epochs} epochs."
    return f"{start} failed. {trial.cause}"
