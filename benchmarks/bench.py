"""What all benchmarks share: NEU-DET, a folder to work in, and both command lines."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from joblib import cpu_count
from tabulate import tabulate

from defect_lab.data.loading import open_dataset
from defect_lab.studies.composition import Composer

_HERE = Path(__file__).parent


class Timed(NamedTuple):
    seconds: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


class Bench:
    def __init__(
        self, folder: Path, peer_python: Path, data_root: Path | None, yolov5n: Path | None
    ) -> None:
        """Works in a new folder below `folder`, so that nothing is resumed or found in a cache."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(dir=folder.resolve()))
        self.workspace, self._peer_python = self.folder / "ours", peer_python.absolute()
        self.yolov5n = yolov5n
        given = [f"data.root={data_root}"] if data_root else []
        self.dataset = open_dataset(Composer(given).config.data, folder.resolve() / "cache")
        self.data = [f"data.root={self.dataset.root}"]
        settings = self.folder / "settings"
        (settings / "Ultralytics").mkdir(parents=True)
        # Without a font of this name it would download one, even when told to stay offline.
        font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
        shutil.copy(font, settings / "Ultralytics/Arial.ttf")
        self._peer_environment = {
            "YOLO_OFFLINE": "true",
            "YOLO_AUTOINSTALL": "false",
            "YOLO_CONFIG_DIR": str(settings),
            "ORT_DISABLE_TELEMETRY": "1",
            "OPENVINO_TELEMETRY_OPTOUT": "1",
            "OMP_NUM_THREADS": str(cpu_count()),
        }

    def ours(self, verb: str, *arguments: object) -> Timed:
        common = f"workspace={self.workspace}", "json=true", "--config-dir", _HERE / "options"
        return self._timed([sys.executable, "-m", "defect_lab", verb, *arguments, *common], {})

    def peer(self, *arguments: object, script: str = "peer_cli.py") -> Timed:
        command = [self._peer_python, _HERE / script, *arguments]
        return self._timed(command, self._peer_environment)

    def _timed(self, command: Sequence[object], variables: dict[str, str]) -> Timed:
        words, start = list(map(str, command)), time.perf_counter()
        done = subprocess.run(
            words, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        with (self.folder / "log").open("a") as log:
            print(f"$ {' '.join(words)}", done.stdout, done.stderr, sep="\n", file=log)
        if done.returncode:
            sys.exit(f"A command failed. Its output ends {self.folder / 'log'}.")
        return Timed(seconds, done.stdout)


def print_table(title: str, headers: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    table = tabulate(list(lines), headers, "github", floatfmt=".2f")
    print(f"\n{title}\n\n{table}", flush=True)
