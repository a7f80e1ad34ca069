import json
import subprocess
import sys

import pytest

from defect_lab.runs.workspace import Workspace
from tests.support.commands import TINY, add_block, command, lab, lab_json, processes_of, wait_until
from tests.support.tracking import client_of, free_port, runs_of

_ON_CPUS = [*TINY, "trainer.accelerator=cpu", "trainer.precision=float32"]


def test_a_ddp_multirun_with_a_finished_cell_and_one_that_fails_on_one_rank(tmp_path):
    add_block(tmp_path, "lopsided", "if os.environ.get('RANK') == '1': raise ValueError('rank 1')")
    finished = lab_json(tmp_path, "train", "model=yolov9c", *_ON_CPUS)["run"]
    rows = "component=[],[lopsided],[ema,pyconv,cisba]"
    done = lab(
        tmp_path,
        "train",
        "-m",
        rows,
        "model=yolov9c",
        *_ON_CPUS,
        "trainer=ddp",
        "json=true",
        status=1,
    )
    cells = json.loads(done.stdout)["cells"]
    assert [cell["state"] for cell in cells] == ["done", "failed", "done"]
    assert (cells[0]["run"], cells[1]["cause"]) == (finished, "ValueError: rank 1")
    attempts = (Workspace(tmp_path).run(cell["run"]).provenance().attempts for cell in cells)
    assert [[attempt.devices for attempt in own] for own in attempts] == [[1], [2], [2]]
    assert len(runs_of(client_of(tmp_path))) == 3
    wait_until(lambda: not processes_of(tmp_path), seconds=20)


def test_two_torchrun_agents_train_one_run_that_scores_the_same_on_one_process(tmp_path):
    """More validation images than one batch holds, so that both ranks have some."""
    # The fitted anchors alone hit some defects this large, whereas two epochs teach nothing.
    train = ["train", "ablation=v7", "data.generate.defect_size=100", "recipe.learning_rate=1e-5"]
    train += [*_ON_CPUS, "data.generate.count=201", "data.shares=[5,4,1]", "recipe.epochs=2"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=1"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    agents = [
        subprocess.Popen([*torchrun, f"--node-rank={rank}", *command(tmp_path, *train)[1:]])
        for rank in range(2)
    ]
    try:
        assert [agent.wait(300) for agent in agents] == [0, 0]
    finally:
        for agent in agents:
            agent.terminate()
    (run,) = Workspace(tmp_path).runs()
    assert [attempt.devices for attempt in run.provenance().attempts] == [2]
    assert len(runs_of(client_of(tmp_path))) == 1
    alone, history = lab_json(tmp_path, "evaluate", f"run={run.id}")["val"], run.history()
    assert (alone["images"] % 2, alone["images"] > 64, alone["map50"] > 0) == (1, True, True)
    together = history.epochs[history.best].validation
    assert together == pytest.approx({name: alone[name] for name in together}, abs=1e-9)
