"""Starts a detector from its run's initial weights."""

from defect_lab.errors import UserError
from defect_lab.models.detector import Detector
from defect_lab.models.pretrained.loading import fitting, in_own_names, load
from defect_lab.models.pretrained.reading import read_tensors
from defect_lab.runs.building import build_detector
from defect_lab.runs.records import Transfer
from defect_lab.runs.spec import RunSpec
from defect_lab.runs.workspace import Workspace

# Unrelated networks have a few layers in common by chance.
_LEAST_SHARE_OF_TENSORS = 0.7


def warm_start(detector: Detector, spec: RunSpec, workspace: Workspace) -> Transfer | None:
    if spec.weights is None:
        return None
    name = spec.weights.name
    tensors = read_tensors(workspace.weights_file(spec.weights.digest), name)
    # Components may replace much of the network, so the baseline counts too.
    model = {
        key: value
        for key, value in spec.network.model.items()
        if key in ("_target_", "size", "width", "backbone")
    }
    plain = spec.network.model_copy(update={"model": model})
    baseline = build_detector(plain, len(spec.data.classes), spec.recipe.image_size, spec.seed)
    tensors = in_own_names(tensors, baseline)
    fit = max(len(fitting(tensors, target)) for target in (baseline, detector)) / len(tensors)
    if fit < _LEAST_SHARE_OF_TENSORS:
        raise UserError(
            f"Only {fit:.0%} of {name} fits this model. It must be of the same family, size and "
            "model.width; released checkpoints have width 1, as at scale=paper."
        )
    if not all(tensor.isfinite().all() for tensor in fitting(tensors, detector).values()):
        raise UserError(f"{name} holds values that are not finite.")
    share, reshaped = load(tensors, detector)
    return Transfer(share=share, reshaped=tuple(reshaped))
