"""`make benchmark` calls this."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import accuracy, epoch, overheads, prediction, study
from benchmarks.bench import Bench
from defect_lab.evaluation.hardware import choose_device, describe_device

PARTS: dict[str, Callable[[Bench], None]] = {
    "epoch_yolov8n": partial(epoch.run, network="yolov8n"),
    "predict": prediction.run,
    "overheads": overheads.run,
    "accuracy": accuracy.run,
    "long": accuracy.run_long,
    "study": study.run,
    "epoch_yolov9c": partial(epoch.run, network="yolov9c"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="+", choices=["all", *PARTS])
    parser.add_argument("--peer", type=Path, required=True, help="a Python that has Ultralytics")
    parser.add_argument("--data", type=Path, help="NEU-DET; downloaded if left out")
    parser.add_argument("--yolov5n", type=Path, help="its released weights; likewise")
    parser.add_argument("--folder", type=Path, default=Path("workspaces/benchmark"))
    options = parser.parse_args()
    bench = Bench(options.folder, options.peer, options.data, options.yolov5n)
    print(f"On {describe_device(choose_device('auto'))}. Run nothing else meanwhile.", flush=True)
    for part in PARTS if "all" in options.parts else options.parts:
        PARTS[part](bench)


if __name__ == "__main__":
    main()
