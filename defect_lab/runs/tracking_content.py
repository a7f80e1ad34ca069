"""What MLflow shows of a cell: parameters, curves and final figures."""

import re
from collections.abc import Iterable

from defect_lab.evaluation.figures import ACCURACIES
from defect_lab.nested import flatten
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import CellRecord, Epoch, Result
from defect_lab.runs.spec import RunSpec

_LONGEST_NAME = 200
_LONGEST_VALUE = 500


def parameters(spec: RunSpec, cell: CellRecord) -> dict[str, str]:
    values = {
        "row": cell.row,
        "model": cell.model,
        "scale": cell.scale,
        "data": cell.data,
        "seed": spec.seed,
        "weights": spec.weights.name if spec.weights else "none",
        **({} if cell.fold is None else {"fold": cell.fold}),
        **{f"component_{name}": "on" if on else "off" for name, on in cell.components.items()},
        **flatten(cell.evaluation.model_dump(include={"suppression"})),
        **flatten({"recipe": spec.recipe.model_dump(), "loss": spec.network.loss}),
        **flatten(spec.network.model, "model."),
    }
    names = _safe_names(values)
    return {names[name]: str(value)[:_LONGEST_VALUE] for name, value in values.items()}


def curve_points(epoch: Epoch) -> dict[str, float]:
    names = _safe_names(epoch.losses)
    return {
        "train/loss": sum(epoch.losses.values()),
        **{f"train/loss_{names[name]}": value for name, value in epoch.losses.items()},
        "train/learning_rate": epoch.learning_rate,
        "train/epoch_seconds": epoch.seconds,
        **{f"epoch_val/{name}": value for name, value in (epoch.validation or {}).items()},
    }


def final_figures(run: RunFolder, spec: RunSpec, cell: CellRecord) -> dict[str, float]:
    """Apart from the curves, because MLflow sums a curve up by its last step, not by its best."""
    result, classes = Result.read(run.result_file), _safe_names(spec.data.classes)
    cost = result.cost.model_dump(exclude={"format", "input_size"})
    figures = {"best_epoch": result.best_epoch, **flatten(cost, "cost/")}
    if speed := run.latest_speed(cell.evaluation):
        figures["cost/fps"] = speed.fps
    for part, metrics in run.metrics(cell.evaluation).items():
        figures |= {f"{part}/{name}": getattr(metrics, name) for name in ACCURACIES}
        for kind in ("ap50", "ap50_95"):
            by_class = getattr(metrics, kind).items()
            figures |= {f"{part}_{kind}/{classes[name]}": value for name, value in by_class}
    return figures


def _safe_names(names: Iterable[str]) -> dict[str, str]:
    """Within the characters that MLflow accepts, and still distinct."""
    safe: dict[str, str] = {}
    for name in names:
        candidate = re.sub(r"[^\w\-. ]|^\.", "_", name)[:_LONGEST_NAME]
        while candidate in safe.values():
            candidate += "_"
        safe[name] = candidate
    return safe
