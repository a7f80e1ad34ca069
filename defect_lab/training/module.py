"""The Lightning module that trains a detector of any family."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.core.optimizer import LightningOptimizer
from pytorch_lightning.strategies import DDPStrategy
from torch import Tensor

from defect_lab.data.batches import TrainingBatches
from defect_lab.errors import UserError
from defect_lab.losses.targets import Loss, LossTerms, Targets
from defect_lab.models.detector import Detector
from defect_lab.runs.recipe import Recipe
from defect_lab.seeds import derive_seed
from defect_lab.training.cuda_graph import ReplayedPass
from defect_lab.training.optimisation import NormWarmup, Schedule, build_optimizer
from defect_lab.training.weight_average import WeightAverage

# Reading a loss makes the host wait for a GPU, so it is not done at every step.
_STEPS_BETWEEN_CHECKS = 20


class DetectorModule(LightningModule):
    """Optimises by hand, because the recipe sums gradients over a varying count of batches.

    `epoch` counts over the whole run. Lightning's own count starts anew with each process.
    """

    average: WeightAverage

    def __init__(
        self, detector: Detector, loss: Loss, batches: TrainingBatches, recipe: Recipe, seed: int
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.detector, self.loss, self.batches = detector, loss, batches
        self.recipe, self.seed = recipe, seed
        self.schedule = Schedule(recipe, len(batches))
        self.epoch = 0
        self.replayed: ReplayedPass | None = None
        self._waiting_batches = 0
        self._loss_sums: dict[str, Tensor] = {}

    @property
    def optimizer(self) -> LightningOptimizer:
        optimizer = self.optimizers()
        assert isinstance(optimizer, LightningOptimizer)
        return optimizer

    def use_cuda_graphs(self) -> None:
        self.replayed = ReplayedPass(self._differentiate, list(self.detector.parameters()))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return build_optimizer(self.detector, self.recipe)

    def train_dataloader(self) -> Sequence[int]:
        """Step numbers alone: batches are drawn on the device, with no loader processes."""
        return range(len(self.batches))

    def on_fit_start(self) -> None:
        recipe = self.recipe
        self.average = WeightAverage(self.detector, recipe.average_decay, recipe.average_ramp_steps)
        self._norms = NormWarmup(self.detector)

    def on_train_epoch_start(self) -> None:
        # Blocks that draw random numbers then draw the same ones after a resume.
        torch.manual_seed(derive_seed(self.seed, "blocks", self.epoch, self.global_rank))
        self._loss_sums = {}

    def training_step(self, step: int) -> None:
        seen, is_last = self.epoch * len(self.batches) + step, step + 1 == len(self.batches)
        self._norms.apply(seen)
        self._waiting_batches += 1
        # No gradient waits across an epoch's end, so a checkpoint need hold none.
        updates = is_last or self._waiting_batches >= self.schedule.accumulation(seen)
        with nullcontext() if updates else self._without_synchronising():
            self._add_gradients(step)
        if updates:
            self.schedule.apply(self.optimizer.optimizer, seen)
            self.optimizer.step()
            self.detector.zero_grad()
            self.average.update()
            self._waiting_batches = 0
        if is_last or step % _STEPS_BETWEEN_CHECKS == 0:
            self._require_finite_loss()

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.recipe.most_gradient_norm is not None:
            torch.nn.utils.clip_grad_norm_(
                self.detector.parameters(), self.recipe.most_gradient_norm, foreach=True
            )

    def mean_losses(self) -> dict[str, float]:
        """Over this epoch's batches and over all ranks."""
        sums = self.trainer.strategy.reduce(torch.stack(list(self._loss_sums.values())))
        return dict(zip(self._loss_sums, (sums / len(self.batches)).tolist(), strict=True))

    def diverged(self, what: str) -> UserError:
        return UserError(
            f"Training diverged in epoch {self.epoch + 1}: {what} not finite. Lower "
            "recipe.learning_rate, set recipe.most_gradient_norm, or check your blocks."
        )

    def _without_synchronising(self) -> AbstractContextManager[object]:
        strategy = self.trainer.strategy
        return (
            strategy.block_backward_sync() if isinstance(strategy, DDPStrategy) else nullcontext()
        )

    def _add_gradients(self, step: int) -> None:
        with torch.autocast(self.device.type, enabled=False):
            images, targets = self.batches.draw(
                self.epoch, step, self.device, self.global_rank, self.trainer.world_size
            )
        # A recording would keep the norms' momentum of that step.
        run = self.replayed if self.replayed and self._norms.is_over else self._differentiate
        for name, term in run(images, targets).items():
            self._loss_sums[name] = self._loss_sums.get(name, 0) + term

    def _differentiate(self, images: Tensor, targets: Targets) -> LossTerms:
        outputs = self.detector(images)
        with torch.autocast(self.device.type, enabled=False):
            terms = self.loss(outputs, targets)
            # The recipe sums over images and ranks. DDP takes the mean over ranks.
            count = len(images) * self.trainer.world_size
            self.manual_backward(torch.stack(list(terms.values())).sum() * count)
        return {name: term.detach() for name, term in terms.items()}

    def _require_finite_loss(self) -> None:
        if not math.isfinite(sum(self._loss_sums.values())):
            raise self.diverged("the loss is")
