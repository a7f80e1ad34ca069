"""What a run's folder records, beside its spec."""

from dataclasses import asdict
from typing import Literal

from defect_lab.data.dataset import Part
from defect_lab.data.settings import DataSettings
from defect_lab.evaluation.figures import Cost
from defect_lab.files import digest_of
from defect_lab.ops.suppression import Suppression
from defect_lab.settings import Settings
from defect_lab.stored import Stored

State = Literal["pending", "running", "interrupted", "failed", "done"]


class Evaluation(Settings):
    """Validation always comes first, since it chooses the threshold for the test part."""

    suppression: Suppression
    with_test: bool = True

    @property
    def parts(self) -> tuple[Part, ...]:
        return ("val", "test") if self.with_test else ("val",)

    @property
    def key(self) -> str:
        values = {k: value for k, value in asdict(self.suppression).items() if value is not None}
        return f"{values.pop('method')}-{digest_of([*map(float, values.values())])[:8]}"


class CellRecord(Stored):
    """One use of a run: a study's row, a search's trial or a single training."""

    experiment: str
    row: str
    model: str
    components: dict[str, bool]
    """Every known component, and whether it is on."""
    scale: str
    data: str
    fold: int | None = None
    evaluation: Evaluation
    search: str | None = None
    pruned: bool = False

    @property
    def key(self) -> str:
        return digest_of([self.experiment, self.data, self.row, self.search, self.evaluation.key])[
            :12
        ]

    def name(self, seed: int) -> str:
        fold = "" if self.fold is None else f", fold {self.fold}"
        return f"{self.row}, {self.data}, seed {seed}{fold}"


class DataLocation(Stored):
    """Where the data were when the run was last asked for. No part of its identity."""

    settings: DataSettings


class Attempt(Settings):
    started_at: float
    first_epoch: int
    hardware: str
    precision: str
    devices: int
    versions: dict[str, str]
    commit: str | None


class Provenance(Stored):
    attempts: tuple[Attempt, ...] = ()


class Epoch(Settings):
    ended_at: float
    seconds: float
    learning_rate: float
    losses: dict[str, float]
    validation: dict[str, float] | None

    @property
    def fitness(self) -> float:
        """What the best checkpoint is chosen by."""
        if self.validation is None:
            return -1.0
        return 0.1 * self.validation["map50"] + 0.9 * self.validation["map50_95"]


class History(Stored):
    epochs: tuple[Epoch, ...] = ()

    @property
    def best(self) -> int:
        """The index of the fittest epoch; the latest of equals."""
        return max(reversed(range(len(self.epochs))), key=lambda index: self.epochs[index].fitness)


class Result(Stored):
    """Its presence says that the training is finished."""

    best_epoch: int
    cost: Cost
    peak_memory_bytes: int


class Transfer(Stored):
    """What a run took from its initial weights."""

    share: float
    reshaped: tuple[str, ...]


class Failure(Stored):
    cause: str
