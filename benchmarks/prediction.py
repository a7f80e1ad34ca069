"""Images per second on a folder, with each tool's exports of YOLOv8n at 224 px."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import epoch
from benchmarks.bench import Bench, Timed, print_table
from benchmarks.trainings import IMAGE_SIZE, peer_data

_FEW = 16
_ROUNDS = 2
_THRESHOLD = 0.25
_PEER_EXPORTS = {
    ("float32", "ONNX Runtime"): ("format=onnx", "batch=1"),
    ("float32", "OpenVINO"): ("format=openvino", "batch=1"),
    ("float32", "OpenVINO, batch 8"): ("format=openvino", "batch=8"),
    ("int8", "OpenVINO"): ("format=openvino", "batch=1", "quantize=8"),
    ("int8", "OpenVINO, batch 8"): ("format=openvino", "batch=8", "quantize=8"),
}
_OUR_EXPORTS = {
    ("float32", "ONNX Runtime"): ("runtime=onnxruntime",),
    ("float32", "OpenVINO"): ("runtime=openvino",),
    # A few epochs' accuracy is noise, and only speed is compared here.
    ("int8", "OpenVINO"): ("int8=true", "tolerance=100"),
}

Predict = Callable[[Path], Timed]


def run(bench: Bench) -> None:
    """A short folder shows each command's start-up, which the steady rate leaves out."""
    files = [bench.dataset.root / sample.file for sample in bench.dataset.samples]
    few, many = (_folder(bench, own) for own in (files[:_FEW], files))
    contenders = {
        **{("Ultralytics", *key): _peer(bench, own) for key, own in _PEER_EXPORTS.items()},
        **{("defect-lab", *key): _ours(bench, own) for key, own in _OUR_EXPORTS.items()},
    }
    rounds = [
        {key: (predict(few).seconds, predict(many).seconds) for key, predict in contenders.items()}
        for _ in range(_ROUNDS)
    ]
    rates = {}
    for key in contenders:
        short, long = (min(times[key][side] for times in rounds) for side in (0, 1))
        rates[key] = len(files) / long, (len(files) - _FEW) / (long - short)

    def ratios(precision: str, own: tuple[float, float]) -> list[float]:
        rivals = [rate for key, rate in rates.items() if key[:2] == ("Ultralytics", precision)]
        return [own[side] / max(rival[side] for rival in rivals) for side in (0, 1)]

    print_table(
        f"Images/s on {len(files):,} files. Ratios are to Ultralytics' fastest of that precision",
        [
            "Tool",
            "Precision",
            "Runtime",
            "Whole command",
            "Steady",
            "Ratio, whole",
            "Ratio, steady",
        ],
        [(*key, *own, *ratios(key[1], own)) for key, own in rates.items()],
    )


def _folder(bench: Bench, files: list[Path]) -> Path:
    folder = bench.folder / f"images_{len(files)}"
    folder.mkdir()
    for file in files:
        shutil.copy(file, folder)
    return folder


def _peer(bench: Bench, settings: tuple[str, ...]) -> Predict:
    """It writes nothing, while defect-lab writes its JSON and CSV files."""
    folder, size = bench.folder / "_".join(settings).replace("=", ""), f"imgsz={IMAGE_SIZE}"
    folder.mkdir()
    weights = Path(shutil.copy(epoch.peer(bench, "yolov8n", IMAGE_SIZE).model, folder))
    calibration = [f"data={peer_data(bench)}"] * ("quantize=8" in settings)
    bench.peer("export", f"model={weights}", size, *settings, *calibration)
    (model,) = (path for path in folder.iterdir() if path != weights)
    quiet = "save=False", "verbose=False", f"conf={_THRESHOLD}"
    predict = partial(bench.peer, "predict", f"model={model}", size, settings[1], *quiet)
    return lambda source: predict(f"source={source}")


def _ours(bench: Bench, settings: tuple[str, ...]) -> Predict:
    run_id = epoch.ours(bench, "yolov8n", IMAGE_SIZE, "float32").model
    bundle = bench.ours("export", f"run={run_id}", *settings).json["bundle"]
    arguments = f"bundle={bundle}", "annotate=none", f"threshold={_THRESHOLD}"
    return lambda source: bench.ours("predict", *arguments, f"source={source}")
