"""A finished run as something to predict with."""

import threading

import torch

from defect_lab.deploy.bundle import Model
from defect_lab.deploy.runtimes import Engine
from defect_lab.evaluation.hardware import choose_device
from defect_lab.evaluation.inference import OnBytes
from defect_lab.evaluation.operating_point import Goal
from defect_lab.ops.boxes import Floats
from defect_lab.ops.detection import Pipeline
from defect_lab.ops.preprocessing import Pixels
from defect_lab.runs.checkpoints import trained_detector
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.predictions import operating_point
from defect_lab.runs.records import Evaluation
from defect_lab.runs.spec import RunSpec


class TrainedRun:
    def __init__(self, run: RunFolder, evaluation: Evaluation) -> None:
        run.require_trained()
        self.run, self.evaluation, self.spec = run, evaluation, RunSpec.read(run.spec_file)
        self.deployed = trained_detector(run).deployed()

    def model(self, goal: Goal) -> Model:
        """Its thresholds come from the stored predictions, so the data need not be at hand."""
        spec, suppression = self.spec, self.evaluation.suppression
        return Model(
            run=self.run.id,
            classes=spec.data.classes,
            pipeline=Pipeline(self.deployed.stride, spec.recipe.preprocessing, suppression),
            white_level=spec.data.white_level,
            thresholds=operating_point(self.run, self.evaluation, goal).thresholds,
        )

    def engine(self, accelerator: str) -> Engine:
        network = OnBytes(self.deployed.to(choose_device(accelerator)))
        lock = threading.Lock()

        def forward(images: Pixels) -> tuple[Floats, Floats]:
            # One call at a time, since torch spreads each over all cores. Float32, as evaluated.
            with lock, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                return network.on_arrays(images)

        return lambda callers, cores: forward
