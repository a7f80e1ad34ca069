"""Frames per second."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from defect_lab.evaluation.figures import DEPLOYMENT_SCORE_FLOOR, Speed
from defect_lab.evaluation.hardware import describe_device
from defect_lab.evaluation.inference import OnBytes
from defect_lab.models.detector import Detector
from defect_lab.ops.detection import Pipeline
from defect_lab.ops.preprocessing import Pixels, Preprocessing, size_of
from defect_lab.ops.suppression import Suppression

_WARM_UP_FRAMES = 3
_FRAMES_PER_TURN = 4
_LEAST_ROUNDS = 3
_SECONDS_PER_CONTENDER = 1.0


class Contender(NamedTuple):
    deployed: Detector
    preprocessing: Preprocessing
    suppression: Suppression
    images: Sequence[Pixels]
    """Already resized."""


def measure_speeds(contenders: Sequence[Contender]) -> list[Speed]:
    """The median frame at batch 1 in float32: padding, network, decoding and suppression.

    Contenders take turns, so that a change in the machine's load or clock falls on all alike.
    """
    for contender in contenders:
        _frame_seconds(contender, range(_WARM_UP_FRAMES))
    seconds: list[list[float]] = [[] for _ in contenders]
    deadline = time.perf_counter() + _SECONDS_PER_CONTENDER * len(contenders)
    while len(seconds[0]) < _LEAST_ROUNDS * _FRAMES_PER_TURN or time.perf_counter() < deadline:
        for contender, own in zip(contenders, seconds, strict=True):
            own += _frame_seconds(contender, range(len(own), len(own) + _FRAMES_PER_TURN))
    hardware = describe_device(next(contenders[0].deployed.parameters()).device)
    return [
        Speed(fps=1 / statistics.median(own), hardware=hardware, timed_at=time.time())
        for own in seconds
    ]


def _frame_seconds(contender: Contender, frames: range) -> list[float]:
    suppression = replace(contender.suppression, score_floor=DEPLOYMENT_SCORE_FLOOR)
    pipeline = Pipeline(contender.deployed.stride, contender.preprocessing, suppression)
    forward, seconds = OnBytes(contender.deployed).on_arrays, []
    for frame in frames:
        image, start = contender.images[frame % len(contender.images)], time.perf_counter()
        # The boxes come back to the host, so this waits for a GPU too.
        pipeline.detect(forward, [image], [size_of(image)])
        seconds.append(time.perf_counter() - start)
    return seconds
