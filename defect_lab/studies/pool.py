"""Keeps a machine's slots filled with jobs."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from defect_lab.errors import UserError
from defect_lab.files import remove_partial_files
from defect_lab.runs.job import Job
from defect_lab.runs.records import Failure
from defect_lab.studies.machine import Slot, external_ranks, is_first_rank
from defect_lab.studies.supervisor import Worker

POLL_SECONDS = 0.1


class Outcome(NamedTuple):
    job: Job
    failure: str | None


class Pool:
    """A job whose run is locked stays in line: its owner either finishes it or dies."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = list(slots)
        self._waiting: list[Job] = []
        self._workers: list[Worker] = []
        self._free = list(slots)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for worker in self._workers:
            worker.ask_to_stop()
        for worker in self._workers:
            worker.close()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._workers)

    def submit(self, job: Job) -> None:
        self._waiting.append(job)

    def cancel(self, job: Job) -> None:
        self._waiting = [other for other in self._waiting if other is not job]
        for worker in [worker for worker in self._workers if worker.job is job]:
            self._release(worker)

    def poll(self) -> list[Outcome]:
        """The jobs that have ended since the last call. Starts those that now have room."""
        outcomes = [self._reap(worker) for worker in list(self._workers) if worker.has_ended()]
        for job in list(self._waiting):
            if not self._free:
                break
            if job.is_done():
                outcomes.append(Outcome(job, None))
            elif not self._start(job):
                continue
            self._waiting.remove(job)
        return outcomes

    def _start(self, job: Job) -> bool:
        lock = None
        if is_first_rank():
            if (lock := job.run.try_lock()) is None:
                if external_ranks() and job.run.is_locked():
                    raise UserError(f"Another command is training {job.run_id}. Let it finish.")
                return False
            job.run.failure_file.unlink(missing_ok=True)
            for folder in (job.run.path, *map(job.run.evaluation_folder, job.evaluations)):
                remove_partial_files(folder)
        self._workers.append(Worker(job, self._free.pop(0), lock))
        return True

    def _reap(self, worker: Worker) -> Outcome:
        if cause := worker.cause_of_failure():
            # On a full disk, the sweep's summary still tells the cause.
            with suppress(OSError):
                Failure(cause=cause).write(worker.job.run.failure_file)
        self._release(worker)
        return Outcome(worker.job, cause)

    def _release(self, worker: Worker) -> None:
        worker.close()
        self._workers.remove(worker)
        self._free.append(worker.slot)


def run_jobs(
    slots: Sequence[Slot], jobs: Sequence[Job], meanwhile: Callable[[], None] = lambda: None
) -> dict[str, str]:
    """The cause of each failure, by run."""
    failures: dict[str, str] = {}
    with Pool(slots) as pool:
        for job in jobs:
            pool.submit(job)
        while pool:
            failures |= {job.run_id: cause for job, cause in pool.poll() if cause}
            meanwhile()
            time.sleep(POLL_SECONDS)
    return failures
