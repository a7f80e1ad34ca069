"""Hands jobs to a Hydra launcher, such as submitit's for Slurm."""

import copy
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.config_loader import ConfigLoader
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from defect_lab.errors import UserError, explain
from defect_lab.runs.job import Job
from defect_lab.runs.records import Failure
from defect_lab.studies import pool
from defect_lab.studies.checking import count_gpus
from defect_lab.studies.machine import divide
from defect_lab.studies.overrides import quoted

# With submitit's default of none, a job that reaches its time limit would be dropped.
_REQUEUES = 100
_SECONDS_BETWEEN_QUEUE_LOOKS = 10
_SECONDS_UNTIL_KILLED = 120
_SECONDS_TO_CANCEL = 10


class Cluster:
    def __init__(self, loader: ConfigLoader, composed: DictConfig) -> None:
        self._loader, self._config = loader, copy.deepcopy(composed)
        settings = self._config.hydra.launcher
        self.is_chosen = not settings._target_.endswith(".BasicLauncher")
        self._is_slurm = settings._target_.endswith(".SlurmLauncher")
        if settings.get("nodes", 1) * settings.get("tasks_per_node", 1) > 1:
            raise UserError(
                "A cell is one task on one node, which starts its own ranks. Leave out "
                "hydra.launcher.nodes and tasks_per_node; for several nodes, use torchrun."
            )
        if self._is_slurm:
            # Submitit keeps the ids of its jobs to itself, so they are found by name.
            self._name = settings.name = f"{settings.name}-{uuid.uuid4().hex[:8]}"
            settings.max_num_timeout = settings.max_num_timeout or _REQUEUES

    def run_jobs(self, jobs: Sequence[Job], meanwhile: Callable[[], None]) -> dict[str, str]:
        """The cause of each failure, by run."""
        errors: list[Exception] = []
        for job in jobs:
            job.run.failure_file.unlink(missing_ok=True)
        thread = threading.Thread(target=self._launch, args=(jobs, errors), daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                thread.join(pool.POLL_SECONDS)
                meanwhile()
        except BaseException:
            self._cancel(jobs)
            raise
        lost = explain(errors[0]) if errors else "It ended without a result."
        return {
            job.run_id: job.run.cause_of_failure() or f"The launcher lost the job. {lost}"
            for job in jobs
            if not job.is_done()
        }

    def _launch(self, jobs: Sequence[Job], errors: list[Exception]) -> None:
        hydra = self._config.hydra
        logs = Path(hydra.sweep.dir.replace("multirun/", "launcher/", 1))
        hydra.sweep.dir = str(jobs[0].workspace / logs)
        # The launcher composes a config for each job. Of that config, only `run` is read.
        hydra.overrides.hydra = [
            f"hydra.sweep.dir={quoted(hydra.sweep.dir)}",
            "hydra.output_subdir=null",
        ]
        try:
            Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(self._loader, Callbacks()),
                task_function=partial(_task, {job.run_id: job for job in jobs}, list(sys.path)),
                config=self._config,
            ).launch([[f"run={job.run_id}"] for job in jobs], initial_job_idx=0)
        except Exception as error:
            errors.append(error)
            # The launcher gives up at the first job that is lost, while the others go on.
            while self._ask_slurm("squeue", "--noheader"):
                time.sleep(_SECONDS_BETWEEN_QUEUE_LOOKS)

    def _cancel(self, jobs: Sequence[Job]) -> None:
        """Waits for the workers, so that MLflow's last update finds none running."""
        self._ask_slurm("scancel")
        deadline = time.monotonic() + _SECONDS_TO_CANCEL * self._is_slurm
        while time.monotonic() < deadline and any(job.run.is_locked() for job in jobs):
            time.sleep(pool.POLL_SECONDS)

    def _ask_slurm(self, *command: str) -> str:
        if not (self._is_slurm and shutil.which(command[0])):
            return ""
        arguments = [*command, f"--name={self._name}"]
        return subprocess.run(arguments, capture_output=True, text=True, check=False).stdout


class _Terminated(BaseException):
    pass


def _task(jobs: Mapping[str, Job], import_path: Sequence[str], config: DictConfig) -> None:
    """Runs on the node. Returning would tell the launcher that the job is over.

    Slurm sends SIGTERM before it cancels or pre-empts a job. That is no failure of the cell, so the
    task stops its worker and waits to be killed. If nothing follows, it goes on.
    """

    def terminate(number: int, frame: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise _Terminated

    job = jobs[config.run]
    sys.path += [place for place in import_path if place not in sys.path]
    while True:
        try:
            signal.signal(signal.SIGTERM, terminate)
            slots = divide(job.trainer, count_gpus(job.trainer), trainings=1, bytes_per_job=0)
            pool.run_jobs(slots, [job])
            return
        except UserError as error:
            Failure(cause=str(error)).write(job.run.failure_file)
            return
        except _Terminated:
            job.run.failure_file.unlink(missing_ok=True)
            time.sleep(_SECONDS_UNTIL_KILLED)
