"""Trains one run from its last epoch to its end."""

import gc
import logging
import os
import resource
import signal
import sys
import warnings
from typing import Any

import numpy as np
import torch
from lightning_fabric.plugins.environments import LightningEnvironment, TorchElasticEnvironment
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.strategies import DDPStrategy

from defect_lab.data.anchors import fit_anchors
from defect_lab.data.batches import TrainingBatches
from defect_lab.data.prepared import PreparedImages
from defect_lab.data.views import Views
from defect_lab.errors import UserError
from defect_lab.evaluation.cost import measure_cost
from defect_lab.evaluation.hardware import choose_precision, describe_device
from defect_lab.models.anchor_head import AnchorHead
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import sizes
from defect_lab.runs.building import build_loss
from defect_lab.runs.checkpoints import save_checkpoint, untrained_detector
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.job import TrainerSettings
from defect_lab.runs.records import Result
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace
from defect_lab.training.cuda_graph import is_replayable
from defect_lab.training.epoch_end import EpochEnd
from defect_lab.training.module import DetectorModule
from defect_lab.training.provenance import record_attempt
from defect_lab.training.warm_start import warm_start

_LIGHTNING_PRECISIONS: dict[str, Any] = {
    "float32": "32-true",
    "bfloat16": "bf16-mixed",
    "float16": "16-mixed",
}


def fit(
    workspace: Workspace,
    spec: RunSpec,
    training: PreparedImages,
    validation: PreparedImages,
    device: torch.device,
    settings: TrainerSettings,
) -> None:
    precision = choose_precision(settings.precision, device)
    run, detector = workspace.run(spec.id), untrained_detector(spec)
    if not run.last_checkpoint.exists() and (transfer := warm_start(detector, spec, workspace)):
        transfer.write(run.transfer_file)
    module = build_module(spec, detector, training)
    epoch_end = EpochEnd(module, run, validation, spec.data.classes, precision)
    # Where only the last steps were missing, the first rank may have taken the checkpoint away.
    if run.is_trained():
        return
    trainer = build_trainer(
        device, precision, spec.recipe.epochs - module.epoch, [_Safeguards(run.id), epoch_end]
    )
    on_one_gpu = device.type == "cuda" and trainer.world_size == 1
    if on_one_gpu and settings.cuda_graphs and is_replayable(spec.network):
        module.use_cuda_graphs()
    if module.epoch < spec.recipe.epochs:
        if trainer.is_global_zero:
            record_attempt(
                run, module.epoch, describe_device(device), precision, trainer.world_size
            )
        # Each validation sets off full collections, which need not walk the libraries again.
        gc.freeze()
        trainer.fit(module)
    if trainer.is_global_zero:
        _finish(run, spec, epoch_end, training)


def build_module(spec: RunSpec, detector: Detector, images: PreparedImages) -> DetectorModule:
    recipe, views = spec.recipe, Views(images)
    if recipe.fit_anchors and isinstance(detector.head, AnchorHead):
        anchors = detector.head.anchors.view(-1, 2)
        boxes = np.concatenate([objects.boxes for objects in views.objects])
        if (fitted := fit_anchors(sizes(boxes), len(anchors))) is not None:
            anchors.copy_(torch.from_numpy(fitted))
    batches = TrainingBatches(
        views, recipe.augmentation, recipe.batch_size, recipe.epochs, detector.stride, spec.seed
    )
    loss = build_loss(spec.network, detector, recipe.image_size)
    return DetectorModule(detector, loss, batches, recipe, spec.seed)


def build_trainer(
    device: torch.device, precision: str, epochs: int, callbacks: list[Callback]
) -> Trainer:
    """Takes its ranks from torchrun alone. Left to itself, Lightning would also read Slurm's."""
    # Its notices are advertisements and advice for other set-ups.
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message="The `srun` command|`isinstance.treespec")
    under_torchrun = TorchElasticEnvironment.detect()
    ranks, local_ranks = (
        int(os.environ[name]) if under_torchrun else 1
        for name in ("WORLD_SIZE", "LOCAL_WORLD_SIZE")
    )
    ddp = DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)
    return Trainer(
        accelerator=device.type,
        devices=local_ranks,
        num_nodes=ranks // local_ranks,
        strategy=ddp if ranks > 1 else "auto",
        plugins=[TorchElasticEnvironment() if under_torchrun else LightningEnvironment()],
        sync_batchnorm=ranks > 1 and device.type == "cuda",
        precision=_LIGHTNING_PRECISIONS[precision],
        max_epochs=epochs,
        callbacks=callbacks,
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
        use_distributed_sampler=False,
    )


class _Safeguards(Callback):
    def __init__(self, run_id: str) -> None:
        self.run_id = run_id

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning would answer SIGTERM by finishing the step, where ranks can hang, and exiting 0.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        assert isinstance(pl_module, DetectorModule)
        own = self.run_id, pl_module.epoch
        if trainer.strategy.broadcast(own) != own:
            raise UserError(
                "The nodes disagree on the run or on its checkpoint. Give all of them the same "
                "arguments, the same data and one shared workspace."
            )


def _finish(run: RunFolder, spec: RunSpec, epoch_end: EpochEnd, images: PreparedImages) -> None:
    epoch_end.history.write(run.history_file)
    save_checkpoint(run.best_checkpoint, {"weights": epoch_end.best_weights})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    tiles = max(images.preprocessing.tile_counts(sample.size for sample in images.samples))
    Result(
        best_epoch=epoch_end.history.best + 1,
        cost=measure_cost(untrained_detector(spec), epoch_end.module.batches.canvas, tiles),
        peak_memory_bytes=peak if sys.platform == "darwin" else peak * 1024,
    ).write(run.result_file)
