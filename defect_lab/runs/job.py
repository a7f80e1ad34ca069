"""What a worker is told, and the settings of the machine that it runs on."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from defect_lab.ops.boxes import Size
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import Evaluation
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace
from defect_lab.settings import Settings

JOB_VARIABLE = "DEFECT_LAB_JOB"


class TrainerSettings(Settings):
    """The `trainer` group of the config. None of it is part of a run's identity."""

    accelerator: Literal["auto", "cpu", "gpu"]
    devices: PositiveInt | Literal["auto"]
    precision: Literal["auto", "float32", "bfloat16", "float16"]
    jobs: PositiveInt | Literal["auto"]
    threads: PositiveInt | Literal["auto"]
    cuda_graphs: bool = False


class Job(Settings):
    """Finish one run's training, then these evaluations of it."""

    workspace: Path
    run_id: str
    dataset_file: Path
    """The data as they were read for the run's identity, whatever is edited meanwhile."""
    evaluations: tuple[Evaluation, ...]
    trainer: TrainerSettings

    @property
    def run(self) -> RunFolder:
        return Workspace(self.workspace).run(self.run_id)

    def is_done(self) -> bool:
        return all(self.run.is_evaluated(evaluation) for evaluation in self.evaluations)


class Check(Settings):
    """A model to try, on images that fill `size`."""

    row: str
    spec: RunSpec
    size: Size
    rehearse: bool
    """Whether to time a training step too."""


class Checks(Settings):
    workspace: Path
    trainer: TrainerSettings
    checks: dict[str, Check]
