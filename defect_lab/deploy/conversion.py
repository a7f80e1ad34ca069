"""From a deployed detector to an ONNX network that takes any count and size of images."""

import logging
import warnings

import numpy as np
import torch

from defect_lab.deploy.bundle import ONNX_FILE
from defect_lab.deploy.runtimes import engine_for
from defect_lab.errors import UserError, explain
from defect_lab.evaluation.inference import OnBytes
from defect_lab.models.detector import Detector
from defect_lab.ops.boxes import Floats
from defect_lab.ops.preprocessing import Pixels

# Count, and height and width in strides. Tracing takes sizes that are equal, or one, for a rule.
_TRACED_SHAPE = (2, 5, 7)
_CHECKED_SHAPES = ((1, 3, 4), (3, 6, 1))
# On noise, a network can blow up its rounding errors in a few cells. A wrong graph moves at least a
# whole level, and the coarsest has one cell in 21.
_MOST_SHARE_APART = 0.02
_FIXED_SIZES = (
    "A block may hold a size fixed: write x.shape[0] for len(x), and do not branch on sizes."
)


def to_onnx(deployed: Detector) -> bytes:
    """Takes `images`, (N, H, W, 3) RGB bytes. Gives `boxes` and `scores`, not yet suppressed."""
    network, stride = OnBytes(deployed).eval(), deployed.stride
    count, rows, columns = torch.export.dims("count", "rows", "columns")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network,
                (torch.from_numpy(_noise(_TRACED_SHAPE, stride)),),
                input_names=["images"],
                output_names=["boxes", "scores"],
                dynamic_shapes=[{0: count, 1: stride * rows, 2: stride * columns}],
                verbose=False,
            )
    except Exception as error:
        raise UserError(f"The network cannot be exported. {explain(error)}") from None
    assert program is not None
    model = program.model_proto
    # The exporter notes each node's source file, and a bundle is passed on.
    for node in model.graph.node:
        node.ClearField("metadata_props")
    content: bytes = model.SerializeToString()
    _require_same_outputs(network, content, stride)
    return content


def _require_same_outputs(network: OnBytes, content: bytes, stride: int) -> None:
    """At other sizes than the traced one, which scoring the test images alone might not reach."""
    try:
        forward = engine_for({ONNX_FILE: content}, "onnxruntime")(1, torch.get_num_threads())
        for images in (_noise(shape, stride) for shape in _CHECKED_SHAPES):
            (boxes, scores), expected = forward(images), network.on_arrays(images)
            _require_close("box corners", boxes, expected[0], slack=0.1)
            _require_close("scores", scores, expected[1], slack=1e-3)
    except Exception as error:
        raise UserError(
            f"The exported network differs from the run's. {_FIXED_SIZES} {explain(error)}"
        ) from None


def _require_close(what: str, actual: Floats, expected: Floats, slack: float) -> None:
    apart = 1 - np.isclose(actual, expected, rtol=1e-3, atol=slack).mean()
    if apart > _MOST_SHARE_APART:
        raise UserError(f"{apart:.0%} of the {what} differ.")


def _noise(shape: tuple[int, int, int], stride: int) -> Pixels:
    size = shape[0], shape[1] * stride, shape[2] * stride, 3
    return np.random.default_rng(0).integers(96, 160, size, np.uint8)
