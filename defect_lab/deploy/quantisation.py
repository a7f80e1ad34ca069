"""8-bit weights and activations for OpenVINO, by NNCF's post-training quantisation."""

import logging
import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import nncf
import openvino
from nncf.quantization.range_estimator import RangeEstimatorParametersSet

from defect_lab.deploy.bundle import INT8_FILES, NetworkFiles
from defect_lab.ops.preprocessing import Pixels


def to_int8(onnx: bytes, examples: Sequence[Pixels]) -> NetworkFiles:
    """`examples` are (1, H, W, 3) inputs, which show each activation's range."""
    nncf.set_log_level(logging.ERROR)
    model = openvino.Core().read_model(onnx)
    # Without VNNI, processors add 8-bit products in 16 bits. Weights of 7 bits cannot overflow
    # there. NNCF does this for OpenVINO's own format alone, so the result is no ONNX file.
    safe = nncf.AdvancedQuantizationParameters(
        overflow_fix=nncf.OverflowFix.ENABLE,
        # The usual mean of each image's peaks would clip the rare peaks that defects cause.
        activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX,
    )
    with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as scratch:
        quantised = nncf.quantize(
            model,
            nncf.Dataset(examples),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(examples),
            ignored_scope=nncf.Scope(names=_tail(model), validate=False),
            advanced_parameters=safe,
        )
        openvino.save_model(quantised, Path(scratch, INT8_FILES[0]), compress_to_fp16=False)
        return {name: Path(scratch, name).read_bytes() for name in INT8_FILES}


def _tail(model: openvino.Model) -> list[str]:
    """The nodes that no convolution follows. They give pixels and scores, too fine for 8 bits."""
    followed: set[str] = set()
    names = []
    for node in reversed(model.get_ordered_ops()):
        if node.name in followed or "Convolution" in node.get_type_name():
            followed.update(value.get_node().name for value in node.input_values())
        if node.name not in followed:
            names.append(node.friendly_name)
    return names
