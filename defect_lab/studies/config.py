"""A composed config, checked and typed. `conf/config.yaml` explains each key."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from defect_lab.data.settings import DataSettings
from defect_lab.errors import UserError
from defect_lab.evaluation.operating_point import Goal
from defect_lab.ops.suppression import Suppression
from defect_lab.runs.job import TrainerSettings
from defect_lab.runs.recipe import Recipe
from defect_lab.runs.spec import Network
from defect_lab.settings import Annotate, Fraction, RuntimeName, Settings
from defect_lab.studies.sizing import WITHOUT_DATA

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class StudySettings(Settings):
    title: str | None
    reference: str | None
    also_on: tuple[str, ...]
    source: str | None
    published: dict[str, dict[str, dict[str, float]]]
    quoted: dict[str, dict[str, dict[str, float]]]


class Config(Settings):
    # Users may add keys of their own to interpolate from.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    choices: dict[str, str | None]
    """The option that each config group took."""
    components: dict[str, bool]
    model: dict[str, Any]
    loss: str
    losses: dict[str, dict[str, Any]]
    recipe: Recipe
    automatic: tuple[str, ...]
    """The recipe's values that are `auto`. A cell's own recipe has them sized to its data."""
    seed: int
    weights: str | None
    data: DataSettings
    suppression: Suppression
    trainer: TrainerSettings
    search: dict[str, Any]
    study: StudySettings
    roots: dict[str, str | None]
    labels: dict[str, str]
    notes: dict[str, str]
    row: str | None
    as_json: bool = Field(alias="json")
    run: str | None
    dry_run: bool
    retime: bool
    port: int = Field(gt=0, lt=2**16)
    num_classes: PositiveInt | None
    max_miss_rate: float | None
    confidence: float
    max_latency_ms: PositiveFloat | None
    bundle: UserPath | None
    source: UserPath | None
    output: UserPath | None
    annotate: Annotate
    threshold: Fraction | None
    white_level: int | None = Field(gt=0, lt=2**16)
    runtime: RuntimeName | None
    int8: bool
    tolerance: NonNegativeFloat | None

    @classmethod
    def of(cls, values: Mapping[str, Any], choices: Mapping[str, Any]) -> Config:
        if not isinstance(values.get("recipe"), dict):
            raise UserError("`recipe` must be an option's name, or keys with values.")
        recipe = dict(values["recipe"])
        losses = recipe.pop("losses", {})
        # Hydra finds study=gate.yaml too, but reports and references go by the bare name.
        groups = {
            group: choice and choice.removesuffix(".yaml")
            for group, choice in choices.items()
            if group != "component"
        }
        automatic = {key: size for key, size in WITHOUT_DATA.items() if recipe.get(key) == "auto"}
        derived = {"losses": losses, "choices": groups, "automatic": tuple(automatic)}
        return cls.checked({**values, "recipe": recipe | automatic, **derived})

    @cached_property
    def network(self) -> Network:
        if self.loss not in self.losses:
            raise UserError(f"loss={self.loss} is not in recipe.losses: {', '.join(self.losses)}.")
        return Network.of(self.model, self.losses[self.loss])

    @property
    def goal(self) -> Goal:
        return Goal.checked({"max_miss_rate": self.max_miss_rate, "confidence": self.confidence})

    def label(self, name: str) -> str:
        """How reports call a model or a component."""
        return self.labels.get(name, name)

    @property
    def model_name(self) -> str:
        return self.choices["model"] or "model"

    @property
    def scale(self) -> str:
        return self.choices["scale"] or "none"
