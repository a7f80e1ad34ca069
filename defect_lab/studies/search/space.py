"""The `search` group of the config, and the space that it spans."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self

from hydra.core.override_parser.types import IntervalSweep, RangeSweep
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from pydantic import PositiveFloat, PositiveInt, model_validator

from defect_lab.errors import UserError
from defect_lab.nested import flatten
from defect_lab.settings import Settings
from defect_lab.studies.overrides import parse

COMPONENT = "component."
# A search over seeds or splits would only pick the luckiest.
_SEARCHABLE = ("recipe", "model", "suppression")

Parameters = dict[str, bool | int | float | str]


class SearchSettings(Settings):
    trials: PositiveInt
    seed: int
    metric: Literal["map50", "map50_95"]
    cost: Literal["gflops", "latency"] | None
    most_cost: PositiveFloat | None
    prune: bool
    components: tuple[str, ...]
    space: dict[str, Any] | None

    @model_validator(mode="after")
    def _budget_has_a_unit(self) -> Self:
        if self.most_cost and not self.cost:
            raise ValueError("search.most_cost needs search.cost=gflops or search.cost=latency")
        return self

    @cached_property
    def distributions(self) -> dict[str, BaseDistribution]:
        ranges = {key: text for key, text in flatten(self.space or {}).items() if text is not None}
        space = {key: _distribution(key, text) for key, text in ranges.items()}
        space |= {
            COMPONENT + name: CategoricalDistribution([False, True]) for name in self.components
        }
        if not space:
            raise UserError("There is nothing to search. Fill search.space or search.components.")
        return space

    def overrides(self, parameters: Parameters, base_components: Mapping[str, bool]) -> list[str]:
        """The command line of one trial. Components outside the search stay as they are."""
        kept = [name for name in base_components if name not in self.components]
        chosen = [name for name in self.components if parameters[COMPONENT + name]]
        values = [
            f"{key}={value}" for key, value in parameters.items() if not key.startswith(COMPONENT)
        ]
        return [*values, *[f"component=[{','.join(kept + chosen)}]"] * bool(self.components)]


def _distribution(key: str, text: object) -> BaseDistribution:
    if key.partition(".")[0] not in _SEARCHABLE:
        raise UserError(
            f"search.space.{key}: only keys under {', '.join(_SEARCHABLE)} are searched."
        )
    written = f"choice({','.join(map(str, text))})" if isinstance(text, list) else text
    override = parse(f"{key}={written}")
    sweep: Any = override.value()
    try:
        if isinstance(sweep, IntervalSweep):
            is_whole = isinstance(sweep.start, int) and isinstance(sweep.end, int)
            kind: Any = IntDistribution if is_whole else FloatDistribution
            return kind(sweep.start, sweep.end, log="log" in sweep.tags)
        if isinstance(sweep, RangeSweep) and isinstance(sweep.step, int) and sweep.step > 0:
            steps = range(int(sweep.start or 0), int(sweep.stop or 0), sweep.step)
            return IntDistribution(steps[0], steps[-1], step=sweep.step)
        if override.is_sweep_override():
            return CategoricalDistribution(list(override.sweep_string_iterator()))
    except (IndexError, ValueError) as error:
        raise UserError(f"search.space.{key} is {text}: {error}.") from None
    raise UserError(f"search.space.{key} is {text}. Use interval(a, b), range(a, b) or choice(…).")
