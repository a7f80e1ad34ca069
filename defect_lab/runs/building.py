"""Builds the detector and the loss that a run's config describes."""

import inspect
from collections.abc import Callable
from typing import Any

from hydra.utils import get_object, instantiate

from defect_lab.errors import UserError
from defect_lab.losses.targets import Loss
from defect_lab.models.detector import Detector
from defect_lab.models.seeding import build_seeded
from defect_lab.runs.sources import use_frozen_sources
from defect_lab.runs.spec import Network


def build_detector(network: Network, num_classes: int, image_size: int, seed: int) -> Detector:
    use_frozen_sources(network.sources)
    arguments = dict(network.model)
    family = get_object(arguments.pop("_target_"))
    _require_slots(family, arguments)
    for slot, value in arguments.items():
        if isinstance(value, dict) and "_target_" in value:
            arguments[slot] = _factory(value)
    detector = build_seeded(
        family, seed, num_classes=num_classes, image_size=image_size, **arguments
    )
    if image_size % detector.stride:
        below = image_size - image_size % detector.stride
        nearest = " or ".join(str(size) for size in (below, below + detector.stride) if size)
        raise UserError(
            f"recipe.image_size is {image_size}, which this model's largest stride, "
            f"{detector.stride}, does not divide. Use {nearest}."
        )
    return detector


def build_loss(network: Network, detector: Detector, image_size: int) -> Loss:
    factory = _factory(network.loss)
    takes_size = "image_size" in inspect.signature(factory).parameters
    return factory(detector.head, image_size=image_size) if takes_size else factory(detector.head)


def _factory(config: dict[str, Any]) -> Callable[..., Any]:
    return instantiate(config, _partial_=True, _convert_="all")


def _require_slots(family: Callable[..., Detector], arguments: dict[str, Any]) -> None:
    parameters = inspect.signature(family).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    slots = [name for name in parameters if name not in ("num_classes", "image_size")]
    for name in arguments:
        if name not in slots:
            raise UserError(f"{family.__name__} has no slot `{name}`. It has {', '.join(slots)}.")
