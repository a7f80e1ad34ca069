"""Builds a detector so that each weight depends on the seed and on its own name alone.

Two rows of one seed then start from the same weights everywhere outside their components.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from defect_lab.models.detector import Detector, channels_last
from defect_lab.seeds import derive_seed


def build_seeded(family: Callable[..., Detector], seed: int, **arguments: Any) -> Detector:
    """Calls `family(**arguments)`. Users' blocks keep their own initialisation."""
    foreign: list[nn.Module] = []

    def with_own_stream(slot: str, factory: Callable[..., nn.Module]) -> Callable[..., nn.Module]:
        calls = itertools.count()

        def build(*channels: Any) -> nn.Module:
            with _stream(seed, slot, next(calls)):
                module = factory(*channels)
            foreign.append(module)
            return module

        return build

    for slot, value in arguments.items():
        if callable(value) and not _is_ours(value):
            arguments[slot] = with_own_stream(slot, value)
    with _stream(seed, "construction"):
        detector = family(**arguments)
    if _is_ours(family):
        _reset(detector, "", seed, foreign)
    return channels_last(detector)


def _reset(module: nn.Module, name: str, seed: int, foreign: list[nn.Module]) -> None:
    if module in foreign:
        return
    # Children go first, so that a parent can set priors on top of their defaults.
    for child_name, child in module.named_children():
        _reset(child, f"{name}.{child_name}", seed, foreign)
    reset_parameters = getattr(module, "reset_parameters", None)
    if reset_parameters is not None:
        with _stream(seed, "weights", name):
            reset_parameters()


def _is_ours(factory: Callable[..., nn.Module]) -> bool:
    return getattr(factory, "func", factory).__module__.startswith("defect_lab.")


@contextmanager
def _stream(seed: int, *name: str | int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(derive_seed(seed, *name))
        yield
