"""Runs an exported network on the CPU, in ONNX Runtime or OpenVINO."""

import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec
from typing import Any, get_args

import numpy as np

from defect_lab.deploy.bundle import ONNX_FILE, NetworkFiles
from defect_lab.errors import UserError
from defect_lab.ops.boxes import Floats
from defect_lab.ops.detection import Forward
from defect_lab.ops.preprocessing import Pixels
from defect_lab.settings import RuntimeName

Engine = Callable[[int, int], Forward]
"""Called with how many threads will call the result at once, and the cores for each call."""

OPENVINO_EXTRA = "Install the `openvino` extra: pip install '.[openvino]'"
_SHAPES_KEPT = 32
_COMPILING = threading.Lock()


def require_runtime(runtime: RuntimeName, int8: bool) -> None:
    if runtime not in get_args(RuntimeName):
        raise UserError(f"There is no runtime {runtime!r}. Use onnxruntime or openvino.")
    if runtime == "openvino" and not find_spec("openvino"):
        other_way = "" if int8 else ", or pass runtime=onnxruntime"
        raise UserError(f"OpenVINO is missing. {OPENVINO_EXTRA}{other_way}.")
    if int8 and runtime != "openvino":
        raise UserError("An INT8 network runs in OpenVINO alone. Leave out runtime=onnxruntime.")


def engine_for(files: NetworkFiles, runtime: RuntimeName) -> Engine:
    require_runtime(runtime, int8=ONNX_FILE not in files)
    if runtime == "onnxruntime":
        return lambda callers, cores: _onnx_runtime(files[ONNX_FILE], cores)
    return lambda callers, cores: _OpenVino(files, callers, cores)


def _onnx_runtime(network: bytes, cores: int) -> Forward:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = cores, 4
    session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])

    def forward(images: Pixels) -> tuple[Floats, Floats]:
        boxes, scores = session.run(None, {"images": images})
        return boxes, scores

    return forward


class _OpenVino:
    """Compiles the network for each size of image, since fixed shapes run much faster."""

    def __init__(self, files: NetworkFiles, callers: int, cores: int) -> None:
        import openvino

        self._core = openvino.Core()
        self._model = self._core.read_model(*files.values())
        self._options = {
            "NUM_STREAMS": callers,
            "INFERENCE_NUM_THREADS": callers * cores,
            "ENABLE_CPU_PINNING": False,
            # Left alone, it would compute in bfloat16 wherever the processor has it.
            "INFERENCE_PRECISION_HINT": "f32",
        }
        self._compiled = lru_cache(_SHAPES_KEPT)(self._compile)

    def __call__(self, images: Pixels) -> tuple[Floats, Floats]:
        with _COMPILING:
            compiled, idle = self._compiled(images.shape[1:])
            request = idle.pop() if idle else compiled.create_infer_request()
        outputs = [request.infer(image[None], share_inputs=True).to_tuple() for image in images]
        idle.append(request)
        boxes, scores = map(np.concatenate, zip(*outputs, strict=True))
        return boxes, scores

    def _compile(self, shape: tuple[int, ...]) -> tuple[Any, list[Any]]:
        model = self._model.clone()
        model.reshape([1, *shape])
        compiled = self._core.compile_model(model, "CPU", self._options)
        # Its Python binding sets itself up in the first call, and deadlocks if two threads make it.
        request = compiled.create_infer_request()
        request.infer(np.zeros((1, *shape), np.uint8), share_inputs=True).to_tuple()
        return compiled, [request]
