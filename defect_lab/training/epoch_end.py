"""What happens between epochs: validation, the choice of weights, and the checkpoint."""

import time
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from torch import Tensor, distributed

from defect_lab.data.prepared import PreparedImages
from defect_lab.evaluation.figures import ACCURACIES
from defect_lab.evaluation.hardware import autocast
from defect_lab.evaluation.inference import detect_all
from defect_lab.evaluation.scoring import score
from defect_lab.runs.checkpoints import load_checkpoint
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import Epoch, History
from defect_lab.training.epoch_writer import EpochWriter, host_copy
from defect_lab.training.module import DetectorModule


class EpochEnd(Callback):
    """Keeps all that a run needs to go on in one file, so that no two parts can disagree."""

    def __init__(
        self,
        module: DetectorModule,
        run: RunFolder,
        images: PreparedImages,
        classes: tuple[str, ...],
        precision: str,
    ) -> None:
        self.module, self.images, self._writer = module, images, EpochWriter(run)
        self.classes, self.precision = classes, precision
        exists = run.last_checkpoint.exists()
        self._saved = load_checkpoint(run.last_checkpoint) if exists else {}
        self.history = History.model_validate(self._saved.get("history", {}))
        self.best_weights: dict[str, Tensor] = self._saved.get("best_weights", {})
        module.epoch = len(self.history.epochs)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        saved, self._saved, module = self._saved, {}, self.module
        if saved:
            module.detector.load_state_dict(saved["weights"])
            module.average.detector.load_state_dict(saved["average"])
            module.average.updates = saved["updates"]
            trainer.optimizers[0].load_state_dict(saved["optimizer"])
            if saved["scaler"]:
                trainer.precision_plugin.load_state_dict(saved["scaler"])

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._started = time.time()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        module, recipe = self.module, self.module.recipe
        if not torch.cat([tensor.flatten() for tensor in module.average.tensors]).isfinite().all():
            raise module.diverged("the weights are")
        losses = module.mean_losses()
        module.epoch += 1
        is_due = module.epoch % recipe.validate_every == 0 or module.epoch == recipe.epochs
        validation = self._validate(trainer) if is_due else None
        if not trainer.is_global_zero:
            return
        epoch = Epoch(
            ended_at=time.time(),
            seconds=time.time() - self._started,
            learning_rate=module.schedule.learning_rate(module.epoch * len(module.batches) - 1),
            losses=losses,
            validation=validation,
        )
        self.history = History(epochs=(*self.history.epochs, epoch))
        if self.history.best == module.epoch - 1:
            self.best_weights = host_copy(dict(module.average.detector.state_dict()), module.device)
        self._writer.write(self._state(trainer), self.history, module.device)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._writer.wait()

    def _validate(self, trainer: Trainer) -> dict[str, float] | None:
        module, ranks = self.module, trainer.world_size
        if ranks > 1:
            # On CPUs each rank has its own batch-norm statistics. The first rank's are kept.
            for buffer in module.average.detector.buffers():
                distributed.broadcast(buffer, 0)
        detector = module.average.detector.deployed()
        suppression = module.recipe.suppression
        with autocast(self.precision, module.device):
            found = detect_all(detector, self.images, suppression, trainer.global_rank, ranks)
        if ranks > 1:
            shares: list[Any] = [None] * ranks
            distributed.all_gather_object(shares, found)
            found = {index: boxes for share in shares for index, boxes in share.items()}
        if not trainer.is_global_zero:
            return None
        metrics = score(self.images.truth, [found[index] for index in sorted(found)], self.classes)
        return {name: getattr(metrics, name) for name in ACCURACIES}

    def _state(self, trainer: Trainer) -> dict[str, Any]:
        return {
            "weights": self.module.detector.state_dict(),
            "average": self.module.average.detector.state_dict(),
            "updates": self.module.average.updates,
            "optimizer": trainer.optimizers[0].state_dict(),
            "scaler": trainer.precision_plugin.state_dict(),
            "best_weights": self.best_weights,
        }
