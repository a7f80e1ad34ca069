"""Runs the commands that the README and the manual show, at scale=smoke."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest

from defect_lab.cli.main import run
from defect_lab.runs.workspace import Workspace
from tests.support.commands import TINY
from tests.support.labelled_folders import scenes, write_folder

_CHECKOUT = Path(__file__).parents[2]
_PAGES = [_CHECKOUT / "README.md", *sorted(_CHECKOUT.glob("docs/*.md"))]
# The first never ends and the second needs a cluster. Each has tests of its own.
_TESTED_ELSEWHERE = re.compile(r"^defect-lab ui|submitit_slurm")
_OF_A_MODEL = ("evaluate", "export", "predict")


def _blocks(page):
    return re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def _commands():
    blocks = (block.replace("\\\n", " ") for page in _PAGES for block in _blocks(page))
    lines = (line for block in blocks for line in block.splitlines())
    own = (x for x in lines if x.startswith("defect-lab ") and not _TESTED_ELSEWHERE.search(x))
    distinct = dict.fromkeys(tuple(shlex.split(line, comments=True)[1:]) for line in own)
    # A page may show what to do with a study that a later page trains.
    return sorted(distinct, key=lambda words: words[0] != "train")


def _made_small(words, own_data, video, workspace):
    """Fills in the placeholders, and keeps every other word."""
    verb, is_custom = words[0], "data=custom" in words
    run_ids = (own.id for own in Workspace(workspace).runs() if own.is_trained())
    filled = {
        "data.root=DIR": [f"data.root={own_data}"] * is_custom,
        "source=DIR": [f"source={own_data}"],
        "source=NEW_IMAGES": [f"source={own_data}"],
        "source=VIDEO": [f"source={video}"],
        "run=ID": [f"run={next(run_ids, None)}"],
        "study=NAME": ["study=efc_ablation"],
    }
    words = [new for word in words for new in filled.get(word, [word])]
    if verb in _OF_A_MODEL:
        return words
    small = ["scale=smoke"] if is_custom or verb == "profile" else TINY
    small = [*small, "search.trials=2" if verb == "tune" else "seed=0"]
    if "trainer=ddp" in words:
        # Each cell's ranks take ten seconds to start.
        small.append("ablation=v7")
    keys = {setting.partition("=")[0] for setting in small}
    return [word for word in words if word.partition("=")[0] not in keys] + small


def _write_video(file):
    writer = cv2.VideoWriter(str(file), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
    for image in sorted(file.parent.glob("own/**/*.png"))[:3]:
        writer.write(cv2.imread(str(image)))
    writer.release()
    return file


@pytest.mark.soak
def test_every_command_of_the_manual_works(tmp_path, monkeypatch, capsys):
    own_data, workspace = write_folder(tmp_path / "own", scenes(30)), tmp_path / "workspace"
    video = _write_video(tmp_path / "line.avi")
    shutil.copytree(_CHECKOUT / "experiments/example", workspace / "experiments")
    monkeypatch.chdir(workspace)
    commands = _commands()
    assert {words[0] for words in commands} >= {"data", "train", "report", "tune", *_OF_A_MODEL}
    for words in commands:
        status = run(_made_small(words, own_data, video, workspace))
        assert status == 0, f"{shlex.join(words)}\n{capsys.readouterr().err}"

    # These cells are those that the manual has trained by now.
    settings = "SCALE=smoke", "SEEDS=1", "STUDIES=efc_ablation", f"ARGS={' '.join(TINY)}"
    shutil.rmtree(workspace / "reports")
    make = ["make", "-C", _CHECKOUT, "--old-file=.venv/installed", f"WORKSPACE={workspace}"]
    subprocess.run([*make, "reproduce-paper", *settings], check=True)
    assert "| EFC-YOLO " in (workspace / "reports/efc_ablation/report.md").read_text()


@pytest.mark.parametrize("page", _PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
    targets = re.findall(r"^([a-z-]+):", (_CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", page.read_text(), re.MULTILINE)) <= set(targets)
