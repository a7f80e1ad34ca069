import random
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import torch

from defect_lab.runs.workspace import Workspace
from tests.support.commands import (
    TINY,
    add_block,
    epochs_done,
    lab,
    lab_json,
    processes_of,
    started,
    wait_until,
    waiting_at,
    weights_by_run,
)
from tests.support.tracking import client_of, runs_of, steps_of

_STEPS_PER_EPOCH = 3


def _states(workspace):
    return [cell["state"] for cell in lab_json(workspace, "status")["cells"]]


def _assert_nothing_left(workspace):
    wait_until(lambda: not processes_of(workspace), seconds=60)
    assert not any(run.is_locked() for run in Workspace(workspace).runs())
    assert "RUNNING" not in {run.info.status for run in runs_of(client_of(workspace))}


def test_each_signal_stops_all_workers_and_the_rerun_ends_the_same(tmp_path):
    """The block draws random numbers, and the recipe accumulates and warms up."""
    gate, broken, whole = tmp_path / "gate", tmp_path / "broken", tmp_path / "whole"
    forward = waiting_at(_STEPS_PER_EPOCH + 2, gate) + "\nx = torch.dropout(x, 0.1, True)"
    train = ["train", *TINY, "component=noisy", "recipe.epochs=5", "recipe.nominal_batch_size=16"]
    train += ["recipe.augmentation.mosaic=0.5", "trainer.threads=1"]
    for workspace in (broken, whole):
        add_block(workspace, "noisy", forward)
    expected = lab_json(whole, *train)

    gate.touch()
    for epochs, number in enumerate((signal.SIGINT, signal.SIGTERM, signal.SIGKILL), start=1):
        with started(broken, *train) as process:
            wait_until(lambda epochs=epochs: epochs_done(broken) == epochs)
            (cell,) = lab_json(broken, "status")["cells"]
            assert (cell["state"], cell["epoch"], cell["seconds_left"] > 0) == (
                "running",
                epochs,
                True,
            )
            process.send_signal(number)
            assert process.wait(20) == (-number if number == signal.SIGKILL else 128 + number)
        _assert_nothing_left(broken)
        assert _states(broken) == ["interrupted"]
    gate.unlink()

    assert lab_json(broken, *train) == expected
    torch.testing.assert_close(weights_by_run(broken), weights_by_run(whole), atol=0, rtol=0)
    (run,) = runs_of(client := client_of(broken))
    assert (run.info.status, steps_of(client, run)) == ("FINISHED", [1, 2, 3, 4, 5])


def test_two_sweeps_divide_the_work_and_a_third_changes_nothing(tmp_path):
    gate, starts = tmp_path / "gate", tmp_path / "starts"
    note = f"if self.calls == 3: open({str(starts)!r}, 'a').write('x')\n"
    add_block(tmp_path, "slow", note + waiting_at(3, gate))
    train = ["train", "-m", *TINY, "component=slow", "seed=0,1", "trainer.jobs=1"]
    gate.touch()
    with started(tmp_path, *train) as first, started(tmp_path, *train) as second:
        wait_until(lambda: starts.exists() and starts.read_text() == "xx")
        gate.unlink()
        assert first.communicate(timeout=120)[0] == second.communicate(timeout=120)[0]
        assert (first.returncode, second.returncode) == (0, 0)
    stamps = {file: file.stat().st_mtime_ns for file in tmp_path.glob("runs/**/*.*")}
    assert "0 of 2 cells to do" in lab(tmp_path, *train).stderr
    assert {file: file.stat().st_mtime_ns for file in stamps} == stamps
    assert (starts.read_text(), len(runs_of(client_of(tmp_path)))) == ("xx", 2)


@pytest.mark.soak
def test_twenty_kills_at_random_moments(tmp_path):
    broken, whole, rng = tmp_path / "broken", tmp_path / "whole", random.Random(0)
    study = ["ablation=v7,efc_yolo,v9c_ema_pyconv_soft", "seed=0,1", *TINY, "recipe.epochs=30"]
    lab(whole, "train", *study)
    for kill in range(20):
        before = epochs_done(broken)
        with started(broken, "train", *study) as process:
            # Every other kill waits for an epoch, or a slow machine would never get past start-up.
            if kill % 2:
                wait_until(lambda before=before: epochs_done(broken) > before)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(rng.uniform(0, 2 if kill % 2 else 12))
            family = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            # Half of the kills take every process at once, as a power cut would.
            for member in family if rng.random() < 0.5 else ():
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        time.sleep(0.2)
    lab(broken, "train", *study)
    _assert_nothing_left(broken)
    torch.testing.assert_close(weights_by_run(broken), weights_by_run(whole), atol=0, rtol=0)
    tables = [lab_json(workspace, "report", *study)["cells"] for workspace in (broken, whole)]
    assert Path(tables[0]).read_text() == Path(tables[1]).read_text()
    client = client_of(broken)
    assert [steps_of(client, run) for run in runs_of(client)] == [list(range(1, 31))] * 6
    assert not list(broken.glob("runs/**/*.partial"))
