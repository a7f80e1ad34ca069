"""What a run is: everything that decides its weights."""

from functools import cached_property
from typing import Any

from defect_lab.data.dataset import DataSummary
from defect_lab.files import digest_of
from defect_lab.runs.recipe import Recipe
from defect_lab.runs.sources import find_sources, targets_in
from defect_lab.settings import Settings
from defect_lab.stored import Stored

TRAINING_REVISION = 1
"""Rises whenever the losses pinned in the tests change, so that older runs are not reused."""


class Network(Settings):
    """A detector and its loss, as configs with a `_target_`, and the users' code that they name."""

    model: dict[str, Any]
    loss: dict[str, Any]
    sources: dict[str, str]
    packages: dict[str, str]

    @classmethod
    def of(cls, model: dict[str, Any], loss: dict[str, Any]) -> Network:
        # An empty slot and an absent one are the same, and every slot holds a factory.
        model = {
            slot: {k: v for k, v in value.items() if k != "_partial_"}
            if isinstance(value, dict)
            else value
            for slot, value in model.items()
            if value is not None
        }
        sources, packages = find_sources(frozenset(targets_in([model, loss])))
        return cls(model=model, loss=loss, sources=sources, packages=packages)


class InitialWeights(Settings):
    name: str
    digest: str


class RunSpec(Stored):
    revision: int = TRAINING_REVISION
    network: Network
    recipe: Recipe
    seed: int
    data: DataSummary
    weights: InitialWeights | None = None

    @cached_property
    def id(self) -> str:
        """Starts with a letter, so that no parser takes it for a number."""
        return "r" + digest_of(_with_whole_numbers(self.identity))[:15]

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "network": self.network.model_dump(),
            "recipe": self.recipe.model_dump(exclude_defaults=True),
            "seed": self.seed,
            "data": self.data.digest,
            **({"weights": self.weights.digest} if self.weights else {}),
        }


def _with_whole_numbers(value: Any) -> Any:
    """`width=1` and `width=1.0` are one run."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
