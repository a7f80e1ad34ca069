"""The optimiser of a recipe, and its rates at each step."""

import math
from collections import defaultdict
from typing import Any

import torch
from torch import nn

from defect_lab.runs.recipe import Recipe
from defect_lab.training.muon import Muon

_DECAYED_LAYERS = (nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose2d, nn.Linear)


class Schedule:
    """Everything that changes over a run, as a function of the count of batches seen."""

    def __init__(self, recipe: Recipe, batches_per_epoch: int) -> None:
        self.recipe, self.batches_per_epoch = recipe, batches_per_epoch
        warmup = recipe.warmup
        self.warmup_batches = max(round(warmup.epochs * batches_per_epoch), warmup.least_batches)

    def accumulation(self, seen: int) -> int:
        """How many batches make one update."""
        return round(self._warmed(seen, 1, _full_accumulation(self.recipe)))

    def learning_rate(self, seen: int, bias: bool = False) -> float:
        recipe = self.recipe
        progress = seen // self.batches_per_epoch / recipe.epochs
        if recipe.schedule == "cosine":
            progress = (1 - math.cos(math.pi * progress)) / 2
        rate = recipe.learning_rate * (1 - progress * (1 - recipe.final_learning_rate_share))
        return self._warmed(seen, recipe.warmup.bias_learning_rate if bias else 0, rate)

    def apply(self, optimizer: torch.optim.Optimizer, seen: int) -> None:
        start, end = self.recipe.warmup.momentum, self.recipe.momentum
        momentum = end if start is None else self._warmed(seen, start, end)
        for group in optimizer.param_groups:
            rate = self.learning_rate(seen, bias=group["name"] == "biases")
            group["lr"] = rate * group.get("rate_share", 1)
            if "betas" in group:
                group["betas"] = (momentum, group["betas"][1])
            else:
                group["momentum"] = momentum

    def _warmed(self, seen: int, start: float, end: float) -> float:
        if seen >= self.warmup_batches:
            return end
        return start + (end - start) * seen / self.warmup_batches


class NormWarmup:
    """Makes batch norm's statistics a plain mean over the first batches.

    At the usual momentum they would keep a share of their arbitrary start for hundreds of steps,
    and a short run on a small data set would detect nothing.
    """

    def __init__(self, model: nn.Module) -> None:
        norms = (m for m in model.modules() if isinstance(m, nn.BatchNorm2d | nn.SyncBatchNorm))
        self._warming = [(norm, norm.momentum) for norm in norms if norm.momentum]

    @property
    def is_over(self) -> bool:
        return not self._warming

    def apply(self, seen: int) -> None:
        share = 1 / (seen + 1)
        for norm, momentum in self._warming:
            norm.momentum = max(momentum, share)
        self._warming = [(norm, momentum) for norm, momentum in self._warming if momentum < share]


def build_optimizer(model: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """Decays the weights of convolutions and linear layers, and nothing else."""
    # A layer without a bias feeds a norm. Those with one give predictions or gates.
    kinds = {
        id(layer.weight): "hidden" if layer.bias is None else "outputs"
        for layer in model.modules()
        if isinstance(layer, _DECAYED_LAYERS)
    }
    members: dict[tuple[str, float], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            undecayed = "biases" if name.endswith(".bias") else "others"
            share = recipe.backbone_rate_share if name.startswith("backbone.") else 1
            members[kinds.get(id(parameter), undecayed), share].append(parameter)
    # Gradients are sums over images, so the decay follows the count of images in an update.
    images = recipe.batch_size * _full_accumulation(recipe)
    decay = recipe.weight_decay * images / (recipe.nominal_batch_size or images)
    groups: list[dict[str, Any]] = [
        {
            "name": name,
            "params": parameters,
            "rate_share": share,
            "weight_decay": decay if name in ("hidden", "outputs") else 0.0,
            "orthogonal": name == "hidden",
        }
        for (name, share), parameters in members.items()
    ]
    rate, momentum = recipe.learning_rate, recipe.momentum
    if recipe.optimizer == "sgd":
        return torch.optim.SGD(groups, rate, momentum, nesterov=True, foreach=True)
    kind = Muon if recipe.optimizer == "muon" else torch.optim.AdamW
    return kind(groups, rate, betas=(momentum, 0.999), foreach=True)


def _full_accumulation(recipe: Recipe) -> int:
    return max(1, round((recipe.nominal_batch_size or 0) / recipe.batch_size))
