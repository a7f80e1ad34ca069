import errno
import json
import os

import pytest

from defect_lab.errors import explain
from defect_lab.runs.checkpoints import load_checkpoint, save_checkpoint
from defect_lab.runs.workspace import Workspace
from tests.support.commands import TINY, add_block, lab, lab_json
from tests.support.tracking import client_of, runs_of

_FAULTS = {
    "crash": ("raise ValueError('bad wiring')", "ValueError: bad wiring"),
    "diverge": ("x = x * float('nan')", "Training diverged in epoch 1"),
    "greedy": ("torch.empty(2**60, dtype=torch.uint8)", "Out of memory"),
    "killed": ("if self.calls > 2: os.kill(os.getpid(), signal.SIGKILL)", "lack of memory"),
}


def test_failed_cells_are_recorded_and_the_others_go_on(tmp_path):
    for name, (forward, _) in _FAULTS.items():
        add_block(tmp_path, name, forward)
    study = [f"component={','.join(_FAULTS)},sca", *TINY]
    done = lab(tmp_path, "train", "-m", *study, "json=true", status=1)
    assert "4 of 5 cells failed" in done.stderr
    assert [cell["state"] for cell in json.loads(done.stdout)["cells"]] == ["failed"] * 4 + ["done"]
    cells = lab_json(tmp_path, "status", *study)["cells"]
    lab(tmp_path, "report", *study)
    report = (tmp_path / "reports/unnamed/report.md").read_text()
    for cell, (_, cause) in zip(cells, _FAULTS.values(), strict=False):
        assert all(cause in text for text in (cell["cause"], done.stderr, report))
    statuses = sorted(run.info.status for run in runs_of(client_of(tmp_path)))
    assert statuses == ["FAILED"] * 4 + ["FINISHED"]


def test_a_full_disk_leaves_the_previous_checkpoint(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    save_checkpoint(tmp_path / "last.pt", {"epoch": 1})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as caught:
        save_checkpoint(tmp_path / "last.pt", {"epoch": 2})
    assert f"The disk ran full while writing {tmp_path / 'last.pt'}" in explain(caught.value)
    assert load_checkpoint(tmp_path / "last.pt")["epoch"] == 1
    assert [file.name for file in tmp_path.iterdir()] == ["last.pt"]


@pytest.mark.soak
def test_a_write_that_breaks_off_in_mid_checkpoint_is_resumed(tmp_path):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))"
    add_block(tmp_path, "tight", f"if self.calls == 4: {limit}")
    train = ["train", "component=tight", *TINY, "recipe.epochs=2"]
    assert "last.pt" in lab(tmp_path, *train, status=1).stderr
    lab(tmp_path, *train)
    (run,) = Workspace(tmp_path).runs()
    assert [attempt.first_epoch for attempt in run.provenance().attempts] == [0, 1]
