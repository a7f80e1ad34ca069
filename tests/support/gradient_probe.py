"""Saves the gradient of a training's first update, and the sum that the recipe expects.

It runs alone or under torchrun: `python -m tests.support.gradient_probe WORKSPACE OVERRIDES…`.
"""

import sys

import torch
from pytorch_lightning import Callback

from defect_lab.data.prepared import PreparedImages
from defect_lab.runs.checkpoints import untrained_detector
from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from defect_lab.training.fit import build_module, build_trainer

_CPU = torch.device("cpu")


def module_of(workspace, *overrides):
    study = expand(Composer([*overrides, f"workspace={workspace}"]))
    (cell,), cache = study.cells, study.workspace.cache
    images = PreparedImages(cell.dataset, "train", cell.spec.recipe.preprocessing, cache)
    return build_module(cell.spec, untrained_detector(cell.spec), images)


def _gradients(module):
    return {
        name: p.grad.clone() for name, p in module.detector.named_parameters() if p.requires_grad
    }


class _FirstUpdate(Callback):
    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        if not trainer.should_stop:
            self.gradients, trainer.should_stop = _gradients(pl_module), True


def first_update(module, precision="float32"):
    trainer = build_trainer(_CPU, precision, 1, [probe := _FirstUpdate()])
    trainer.fit(module)
    return probe.gradients, trainer


def summed_by_hand(module, batches, ranks):
    for step in range(batches):
        for rank in range(ranks):
            images, targets = module.batches.draw(0, step, _CPU, rank, ranks)
            (sum(module.loss(module.detector(images), targets).values()) * len(images)).backward()
    return _gradients(module)


if __name__ == "__main__":
    actual, trainer = first_update(module_of(*sys.argv[1:]))
    if trainer.is_global_zero:
        expected = summed_by_hand(module_of(*sys.argv[1:]), 2, trainer.world_size)
        torch.save([actual, expected], f"{sys.argv[1]}/gradients.pt")
