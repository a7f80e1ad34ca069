"""Turns a run into a bundle, and proves the bundle on the run's own data."""

import hashlib
import statistics
import time
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import cycle, islice

from defect_lab.data.dataset import Dataset, Part, spread
from defect_lab.data.prepared import read_sample
from defect_lab.deploy.bundle import ONNX_FILE, Bundle, Model, NetworkFiles, Timing
from defect_lab.deploy.conversion import to_onnx
from defect_lab.deploy.predictor import Predictor
from defect_lab.deploy.runtimes import OPENVINO_EXTRA, Engine, engine_for, require_runtime
from defect_lab.deploy.trained import TrainedRun
from defect_lab.errors import UserError
from defect_lab.evaluation.figures import Metrics
from defect_lab.evaluation.hardware import describe_processor
from defect_lab.evaluation.operating_point import Goal
from defect_lab.evaluation.precision_recall import PrecisionRecall
from defect_lab.evaluation.scoring import score
from defect_lab.evaluation.thresholds import Scored, choose_operating_point
from defect_lab.ops.preprocessing import Pixels, pad_and_stack, padded, size_of
from defect_lab.settings import RuntimeName

_CALIBRATION_INPUTS = 300
_TIMED_IMAGES = 16
_SECONDS_PER_TIMING = 1.0


@dataclass(frozen=True)
class Form:
    """How a network is exported. Without a `tolerance`: 0.1 points of mAP, or 1 for INT8."""

    runtime: RuntimeName
    int8: bool = False
    tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.int8 and not find_spec("nncf"):
            raise UserError(f"int8=true needs OpenVINO and NNCF. {OPENVINO_EXTRA}.")
        require_runtime(self.runtime, self.int8)


def export(
    trained: TrainedRun, dataset: Dataset, goal: Goal, form: Form
) -> tuple[Bundle, NetworkFiles]:
    """The bundle chooses its own thresholds, since quantising moves the scores."""
    model, files = trained.model(goal), {ONNX_FILE: to_onnx(trained.deployed)}
    if form.int8:
        from defect_lab.deploy.quantisation import to_int8

        files = to_int8(files[ONNX_FILE], _calibration_inputs(model, dataset))
    engine = engine_for(files, form.runtime)
    val, test = (_scored(model, engine, dataset, part) for part in ("val", "test"))
    metrics = score(*test, model.classes, PrecisionRecall(*val).best_threshold())
    run_metrics = trained.run.metrics(trained.evaluation)["test"]
    tolerance = (1.0 if form.int8 else 0.1) if form.tolerance is None else form.tolerance
    _require_within(tolerance, metrics, run_metrics)

    floor = model.pipeline.suppression.score_floor
    point = choose_operating_point(val, test, model.classes, goal, floor)
    model = model.model_copy(update={"thresholds": point.thresholds})
    images = [read_sample(dataset, s) for s in spread(dataset.part("val"), _TIMED_IMAGES)]
    bundle = Bundle(
        model=model,
        digests={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        runtime=form.runtime,
        precision="int8" if form.int8 else "float32",
        operating_point=point,
        test=metrics,
        run_test=run_metrics,
        tolerance=tolerance,
        timing=_timing(Predictor(model, engine), images),
    )
    return bundle, files


def _scored(model: Model, engine: Engine, dataset: Dataset, part: Part) -> Scored:
    """From the image files on, along the path that `predict` takes."""
    samples = dataset.part(part)
    images = (read_sample(dataset, sample) for sample in samples)
    found = list(Predictor(model, engine, threshold=0).detect_each(images))
    return [dataset.objects(sample) for sample in samples], found


def _require_within(tolerance: float, own: Metrics, run: Metrics) -> None:
    losses = 100 * (run.map50 - own.map50), 100 * (run.map50_95 - own.map50_95)
    if max(losses) > tolerance:
        raise UserError(
            f"The export loses {losses[0]:.2f} points of test mAP50 and {losses[1]:.2f} of "
            f"mAP50:95, and the tolerance is {tolerance:g}. No bundle is written. To accept a "
            "larger loss, pass tolerance=POINTS."
        )


def _calibration_inputs(model: Model, dataset: Dataset) -> list[Pixels]:
    """From training images. Of tiles, those with defects, since empty ones show no range."""
    prepare, inputs = model.pipeline.preprocessing, []
    for sample in spread([s for s in dataset.part("train") if s.boxes], _CALIBRATION_INPUTS):
        image, box = prepare(read_sample(dataset, sample)), sample.boxes[0]
        scale = size_of(image)[0] / sample.size[0]
        x, y = scale * (box.x1 + box.x2), scale * (box.y1 + box.y2)
        left, top, right, bottom = min(
            prepare.tiles(size_of(image)),
            key=lambda tile: abs(tile[0] + tile[2] - x) + abs(tile[1] + tile[3] - y),
        )
        view = image[top:bottom, left:right]
        inputs.append(pad_and_stack([view], padded(size_of(view), model.pipeline.stride)))
    return inputs


def _timing(predictor: Predictor, images: list[Pixels]) -> Timing:
    def seconds_for(image: Pixels) -> float:
        start = time.perf_counter()
        predictor.predict(image)
        return time.perf_counter() - start

    # The first pass of each kind compiles the network for these images' sizes.
    passes = [[seconds_for(image) for image in images] for _ in range(3)]
    latency = statistics.median(passes[1] + passes[2])
    list(predictor.predict_each(images))
    count, start = max(round(_SECONDS_PER_TIMING / latency), len(images)), time.perf_counter()
    list(predictor.predict_each(islice(cycle(images), count)))
    return Timing(
        milliseconds=1000 * latency,
        images_per_second=count / (time.perf_counter() - start),
        hardware=describe_processor(predictor.threads),
    )
