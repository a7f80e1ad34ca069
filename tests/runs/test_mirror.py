import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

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
)
from tests.support.labelled_folders import scenes, write_folder
from tests.support.tracking import client_of, free_port, runs_of, steps_of

_CLASSES = ("划痕", "a+b (c)", "a@b (c)", "../up")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two rows, in a workspace that has been moved since."""
    base = tmp_path_factory.mktemp("mirror")
    root = write_folder(base / "set", scenes(40, _CLASSES))
    study = ["ablation=v7_bi,v7_sca_bi", "data=custom", f"data.root={root}", "scale=smoke"]
    cells = lab_json(base / "first place", "train", "-m", *study, "recipe.epochs=2")["cells"]
    workspace = (base / "first place").rename(base / "moved 100% 工作?")
    lab(workspace, "status")
    wait_until(lambda: not processes_of(workspace))
    return workspace, cells


def _check_runs(workspace, cells):
    client = client_of(workspace)
    runs = {run.data.tags["training"]: run for run in runs_of(client)}
    for cell, sca in zip(cells, ("off", "on"), strict=True):
        run = runs.pop(cell["run"])
        assert run.info.run_name == f"{cell['row']}, set, seed 0"
        assert (run.data.params["component_sca"], run.data.params["component_ema"]) == (sca, "off")
        assert run.data.metrics["test/map50"] == cell["test"]["map50"]
        assert run.data.metrics["cost/params"] > 0
        assert sum(name.startswith("val_ap50/") for name in run.data.metrics) == len(_CLASSES)
        assert steps_of(client, run) == steps_of(client, run, "epoch_val/map50") == [1, 2]
        assert "config.yaml" in {file.path for file in client.list_artifacts(run.info.run_id)}
    assert not runs


def test_a_moved_workspace_opens_with_its_artifacts(trained):
    _check_runs(*trained)
    assert sorted(path.name for path in trained[0].parent.iterdir()) == [trained[0].name, "set"]


def test_the_mirror_is_rebuilt_from_the_run_folders(trained, tmp_path):
    shutil.copytree(trained[0] / "runs", tmp_path / "runs")
    for _ in range(2):
        assert lab_json(tmp_path, "mirror") == {"cells": 2}
    _check_runs(tmp_path, trained[1])


def test_the_ui_shows_which_components_differ(trained):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    workspace, port = trained[0], free_port()
    experiment = runs_of(client_of(workspace))[0].info.experiment_id
    with started(workspace, "ui", f"port={port}") as ui, sync_playwright() as playwright:
        try:
            assert f"http://127.0.0.1:{port}" in ui.stdout.readline()
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
            page.set_default_timeout(90_000)
            page.goto(f"http://127.0.0.1:{port}/#/experiments/{experiment}/runs")
            page.get_by_text("YOLOv7 + SCA + BiFPN, set, seed 0").wait_for()
            page.locator(".ag-header-select-all input").first.check()
            page.get_by_role("button", name="Compare").click()
            expect(page.locator("tr", has_text="component_bifpn")).to_have_count(1, timeout=90_000)
            page.get_by_text("Show diff only").first.click()
            expect(page.locator("tr", has_text="component_")).to_have_count(1)
            cells = page.locator("tr", has_text="component_sca").locator("td").all_inner_texts()
            assert sorted(cells) == ["off", "on"]
        finally:
            ui.terminate()
            ui.wait(20)


@contextmanager
def _server(folder, port):
    def is_up():
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=30).ok
        except requests.ConnectionError:
            return False

    folder.mkdir(exist_ok=True)
    arguments = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={port}"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(arguments, cwd=folder, env=environment, start_new_session=True) as server:
        try:
            wait_until(is_up)
            yield client_of(uri=f"http://127.0.0.1:{port}")
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def test_a_server_that_stops_in_mid_run_costs_no_result_and_leaks_no_password(tmp_path):
    workspace, gate, port = tmp_path / "workspace", tmp_path / "gate", free_port()
    variables = {"MLFLOW_TRACKING_URI": f"http://me:s3cr3t-word@127.0.0.1:{port}"}
    add_block(workspace, "slow", waiting_at(8, gate))
    gate.touch()
    with started(
        workspace, "train", "component=slow", *TINY, "recipe.epochs=5", **variables
    ) as train:
        with _server(tmp_path / "server", port) as client:
            wait_until(lambda: any(steps_of(client, run) == [1, 2] for run in runs_of(client)))
        gate.unlink()
        messages = "".join(train.communicate(timeout=120))
    assert (train.returncode, epochs_done(workspace)) == (0, 5)
    assert "MLflow is not up to date" in messages
    with _server(tmp_path / "server", port) as client:
        messages += lab(workspace, "status", **variables).stderr
        messages += lab(workspace, "ui", **variables).stdout
        (run,) = runs_of(client)
        assert (run.info.status, steps_of(client, run)) == ("FINISHED", [1, 2, 3, 4, 5])
    assert "s3cr3t" not in messages
    assert not [
        file for file in tmp_path.rglob("*.*") if file.is_file() and b"s3cr3t" in file.read_bytes()
    ]
