import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.commands import TINY


def test_the_worked_example_gives_a_verdict_from_an_empty_folder(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "experiments/example", tmp_path / "experiments")
    for verb in ("train", "report"):
        arguments = [sys.executable, "-m", "defect_lab", verb, "study=gate", "seed=0,1", *TINY]
        subprocess.run(arguments, cwd=tmp_path, check=True)
    lines = (tmp_path / "reports/gate/report.md").read_text().splitlines()
    assert sum(line.startswith("| YOLOv7 + Gate") and "within noise" in line for line in lines) == 2
