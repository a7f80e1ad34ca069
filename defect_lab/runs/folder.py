"""A run's folder. Its files are the truth; MLflow and reports only show them."""

import fcntl
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from defect_lab.data.dataset import Part
from defect_lab.errors import UserError
from defect_lab.evaluation.figures import Metrics, Speed
from defect_lab.runs.records import CellRecord, Evaluation, Failure, History, Provenance, State
from defect_lab.runs.spec import RunSpec


@dataclass(frozen=True)
class _File:
    name: str

    def __get__(self, folder: RunFolder, owner: object = None) -> Path:
        return folder.path / self.name


class RunFolder:
    spec_file = _File("spec.json")
    data_file = _File("data.json")
    split_file = _File("split.csv")
    provenance_file = _File("provenance.json")
    transfer_file = _File("transfer.json")
    history_file = _File("history.json")
    last_checkpoint = _File("last.pt")
    best_checkpoint = _File("best.pt")
    result_file = _File("result.json")
    failure_file = _File("failure.json")
    log_file = _File("worker.log")
    _lock_file = _File("lock")

    def __init__(self, path: Path) -> None:
        self.path, self.id = path, path.name

    def evaluation_folder(self, evaluation: Evaluation) -> Path:
        return self.path / "evaluations" / evaluation.key

    def metrics_file(self, evaluation: Evaluation, part: Part) -> Path:
        return self.evaluation_folder(evaluation) / f"{part}.json"

    def predictions_file(self, evaluation: Evaluation, part: Part) -> Path:
        return self.metrics_file(evaluation, part).with_suffix(".npz")

    def speed_file(self, evaluation: Evaluation, company: str) -> Path:
        """`company` stands for the rows that were timed together."""
        return self.evaluation_folder(evaluation) / f"speed-{company}.json"

    def cell_file(self, cell: CellRecord) -> Path:
        return self.path / "cells" / f"{cell.key}.json"

    def cells(self) -> list[CellRecord]:
        return [CellRecord.read(file) for file in sorted(self.path.glob("cells/*.json"))]

    def history(self) -> History:
        return History.read_if_present(self.history_file) or History()

    def provenance(self) -> Provenance:
        return Provenance.read_if_present(self.provenance_file) or Provenance()

    def metrics(self, evaluation: Evaluation) -> dict[Part, Metrics]:
        return {
            part: Metrics.read(self.metrics_file(evaluation, part)) for part in evaluation.parts
        }

    def latest_speed(self, evaluation: Evaluation) -> Speed | None:
        speeds = map(Speed.read, self.evaluation_folder(evaluation).glob("speed-*.json"))
        return max(speeds, key=lambda speed: speed.timed_at, default=None)

    def cause_of_failure(self) -> str | None:
        failure = Failure.read_if_present(self.failure_file)
        return failure.cause if failure else None

    def is_trained(self) -> bool:
        return self.result_file.exists()

    def require_trained(self) -> None:
        if not self.is_trained():
            raise UserError(f"{self.id} has not finished training. Run its `train` command again.")

    def own_evaluation(self) -> Evaluation:
        """With the suppression that all of its rows use, or else with its recipe's hard NMS."""
        used = {cell.evaluation.suppression for cell in self.cells()}
        hard = RunSpec.read(self.spec_file).recipe.suppression
        return Evaluation(suppression=used.pop() if len(used) == 1 else hard)

    def is_evaluated(self, evaluation: Evaluation) -> bool:
        files = (self.metrics_file(evaluation, part) for part in evaluation.parts)
        return self.is_trained() and all(file.exists() for file in files)

    def state(self, evaluation: Evaluation) -> State:
        # The lock is asked first: a worker that ends in between has then left its results.
        is_locked = self.is_locked()
        if self.is_evaluated(evaluation):
            return "done"
        if is_locked:
            return "running"
        if self.failure_file.exists():
            return "failed"
        return "interrupted" if self.log_file.exists() and not self.is_trained() else "pending"

    def try_lock(self) -> IO[bytes] | None:
        """The right to write here, until every process that shares the file has closed it or died.

        `filelock` will not do: it cannot hand its lock on to a child process.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        file = self._lock_file.open("ab")
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_locked(self) -> bool:
        try:
            with self._lock_file.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False
