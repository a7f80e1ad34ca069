import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.commands import TINY


def test_the_worked_example_gives_a_verdict_from_an_empty_folder(tmp_path, tmp_path_factory):
    checkout, installed = Path(__file__).parents[2], tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", installed, checkout]
    subprocess.run(pip, check=True)
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    where = [sys.executable, "-c", "import defect_lab; print(defect_lab.__file__)"]
    assert subprocess.check_output(where, text=True, **there).startswith(str(installed))

    shutil.copytree(checkout / "experiments/example", tmp_path / "experiments")
    for verb in ("train", "report"):
        arguments = [installed / "bin/defect-lab", verb, "study=gate", "seed=0,1", *TINY]
        subprocess.run(arguments, check=True, **there)
    lines = (tmp_path / "reports/gate/report.md").read_text().splitlines()
    assert sum(line.startswith("| YOLOv7 + Gate") and "within noise" in line for line in lines) == 2
