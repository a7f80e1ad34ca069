"""The process that tries a sweep's models. Its first line of input holds the checks."""

import sys
from contextlib import suppress
from functools import partial

from defect_lab.errors import UserError, explain
from defect_lab.ops.preprocessing import padded
from defect_lab.processes import Answer, serve_parent
from defect_lab.runs.job import Checks
from defect_lab.runs.sources import users_line
from defect_lab.runs.workspace import Workspace


def _work(request: Checks, answer: Answer) -> None:
    # Only now, so that the process already watches its parent while torch loads.
    import torch

    from defect_lab.evaluation.hardware import choose_device, choose_precision
    from defect_lab.runs.building import build_loss
    from defect_lab.runs.checkpoints import untrained_detector
    from defect_lab.training.rehearsal import check_inference, rehearse_training
    from defect_lab.training.warm_start import warm_start

    workspace = Workspace(request.workspace)
    device = choose_device(request.trainer.accelerator)
    precision = choose_precision(request.trainer.precision, device)
    for check in request.checks.values():
        answer({"row": check.row})
        try:
            detector = untrained_detector(check.spec)
            if not workspace.run(check.spec.id).is_trained():
                warm_start(detector, check.spec, workspace)
            build_loss(check.spec.network, detector, check.spec.recipe.image_size)
            check_inference(detector.to(device), padded(check.size, detector.stride))
        except Exception as error:
            where = f" ({line})" if (line := users_line(error)) else ""
            raise UserError(f"{check.row} cannot run{where}. {explain(error)}") from None
    answer({"gpus": torch.cuda.device_count() if device.type == "cuda" else 0})

    for key, check in request.checks.items():
        # The cell's own worker meets the same error, and records it.
        with suppress(Exception, SystemExit):
            if check.rehearse:
                detector = untrained_detector(check.spec).to(device)
                canvas = padded(check.size, detector.stride)
                answer({key: rehearse_training(check.spec, detector, canvas, precision)})


if __name__ == "__main__":
    serve_parent(partial(_work, Checks.model_validate_json(sys.stdin.readline())))
