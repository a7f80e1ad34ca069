"""The installed package, run outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from tests.support.commands import TINY

_CHECKOUT = Path(__file__).parents[2]
_PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def _report(program, workspace, study, *arguments, **variables):
    for verb in ("train", "report"):
        command = [program, verb, f"study={study}", *TINY, *arguments]
        subprocess.run(command, check=True, cwd=workspace, env=os.environ | variables)
    return (workspace / f"reports/{study}/report.md").read_text().splitlines()


def _check_own_study(program, workspace, **variables):
    shutil.copytree(_CHECKOUT / "experiments/example", workspace / "experiments")
    lines = _report(program, workspace, "gate", "seed=0,1", **variables)
    assert sum(line.startswith("| YOLOv7 + Gate") and "within noise" in line for line in lines) == 2


def _place_of_package(python, workspace, **variables):
    command = [python, "-c", "import defect_lab; print(defect_lab.__file__)"]
    return Path(
        subprocess.check_output(command, text=True, cwd=workspace, env=os.environ | variables)
    )


@pytest.mark.install
def test_the_worked_example_gives_a_verdict_from_an_empty_folder(tmp_path, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([*_PIP, "install", *offline, "--target", site, _CHECKOUT], check=True)
    assert _place_of_package(sys.executable, tmp_path, PYTHONPATH=str(site)).is_relative_to(site)
    _check_own_study(site / "bin/defect-lab", tmp_path, PYTHONPATH=str(site))


@pytest.fixture
def environment():
    """It takes gigabytes, so it is not left to pytest, which keeps its last folders."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, with_pip=True)
        yield Path(folder)


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_runs_a_packaged_study_and_an_own_one(environment, tmp_path, source):
    package, programs = f"git+{_CHECKOUT.as_uri()}", environment / "bin"
    if source == "wheel":
        subprocess.run([*_PIP, "wheel", "--no-deps", "-w", environment, _CHECKOUT], check=True)
        (package,) = environment.glob("*.whl")
    pinned = ["--constraint", _CHECKOUT / "constraints.txt"]
    subprocess.run([programs / "pip", "install", "--quiet", *pinned, package], check=True)
    assert _place_of_package(programs / "python", tmp_path).is_relative_to(environment)

    lines = _report(programs / "defect-lab", tmp_path, "demo", "recipe.epochs=1")
    assert any(line.startswith("| YOLOv7 + SCA + ") for line in lines)
    _check_own_study(programs / "defect-lab", tmp_path)
