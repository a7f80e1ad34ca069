"""A score threshold for each class, and what those thresholds achieve."""

from typing import Literal

from pydantic import Field

from defect_lab.settings import Settings

Outcome = Literal["best_f1", "shown", "too_few", "unreachable", "no_defects", "never_found"]


class Goal(Settings):
    """The best F1, or with `max_miss_rate` the fewest false alarms that keep to it."""

    max_miss_rate: float | None = Field(default=None, gt=0, lt=1)
    confidence: float = Field(default=0.95, ge=0.5, lt=1)


class Rate(Settings):
    count: int
    among: int
    at_most: float
    """The upper bound on `count / among`, at the goal's confidence."""

    @property
    def value(self) -> float:
        return self.count / self.among


class Errors(Settings):
    """A defect is found by a box of its class with an IoU of 0.5. Other boxes are false alarms."""

    missed: Rate | None
    """Among the labelled defects, if there are any."""
    false_alarms: Rate
    """Among the images."""
    false_rejects: Rate | None
    """Defect-free images with a box, if there are any such images."""


class ClassPoint(Settings):
    threshold: float
    outcome: Outcome
    """How the choice went, on validation."""
    images_needed: int | None = None
    """With `too_few`: how many images with this class would show the goal at this miss rate."""
    val: Errors
    test: Errors


class OperatingPoint(Settings):
    goal: Goal
    classes: dict[str, ClassPoint]
    test: Errors
    """Over all classes."""

    @property
    def thresholds(self) -> dict[str, float]:
        return {name: point.threshold for name, point in self.classes.items()}
