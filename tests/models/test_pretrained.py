import os
import shutil

import pytest
import torch

from defect_lab.errors import UserError
from defect_lab.models.pretrained.loading import fitting, in_own_names, load
from defect_lab.models.pretrained.reading import read_tensors
from tests.support.commands import TINY, lab, lab_json
from tests.support.labelled_folders import put
from tests.support.rows import detector_of
from tests.support.tracking import free_port


def test_the_released_yolov5n_loads_whole(shared):
    tensors = read_tensors(shared / "reference/yolov5n.pt", "yolov5n.pt")
    detector = detector_of("model=yolov5n", "scale=paper", classes=80)
    anchors, renamed = detector.head.anchors.clone(), in_own_names(tensors, detector)
    assert len(tensors) == len(fitting(renamed, detector)) == 349
    assert load(renamed, detector) == (1, [])
    torch.testing.assert_close(detector.head.anchors, anchors)


def test_a_checkpoint_that_would_run_code_runs_none(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": torch.nn.Linear(2, 3).half(), "note": Trap()}, tmp_path / "trap.pt")
    assert list(read_tensors(tmp_path / "trap.pt", "trap.pt")) == ["weight", "bias"]
    assert not (tmp_path / "ran").exists()


def test_a_file_that_is_no_checkpoint(tmp_path):
    torch.save({"model": torch.nn.Linear(2, 3)}, tmp_path / "whole.pt")
    for content in (b"<html>", (tmp_path / "whole.pt").read_bytes()[:400]):
        with pytest.raises(UserError, match="is no checkpoint"):
            read_tensors(put(tmp_path / "other.pt", content), "other.pt")


def test_a_head_without_implicit_vectors_gets_neutral_ones():
    detector = detector_of("ablation=v7")
    folded = {k: v for k, v in detector.state_dict().items() if not k.endswith(("shift", "scale"))}
    assert load(folded, detector).share == 1
    assert all((p.shift == 0).all() and (p.scale == 1).all() for p in detector.head.predictors)


@pytest.mark.soak
def test_starting_from_a_run_or_from_its_file(tmp_path):
    first = lab_json(tmp_path, "train", *TINY)["run"]
    study = [*TINY, "component=bifpn"]
    second = lab_json(tmp_path, "train", *study, f"weights={first}")["run"]
    copy = shutil.copy(tmp_path / f"runs/{first}/best.pt", tmp_path / "my (copy).pt")
    ids = [
        lab_json(tmp_path, "status", *study, f"weights={w}")["cells"][0]["run"]
        for w in (copy, "null")
    ]
    assert ids[0] == second != ids[1]
    lab(tmp_path, "report", *study, f"weights={first}")
    page = (tmp_path / "reports/unnamed/report.md").read_text()
    assert all(
        fact in page for fact in ("Pretrained", f"from run {first}", "neck.bottom_up4.entry")
    )
    wrong = lab(tmp_path, "train", *TINY, "model=yolov8n", f"weights={first}", status=1)
    assert "must be of the same family" in wrong.stderr


def test_the_epsc_studies_stop_if_the_official_weights_cannot_be_had(tmp_path):
    offline = f"official_weights=http://127.0.0.1:{free_port()}/yolov9-c.pt"
    done = lab(tmp_path, "train", "study=epsc_ablation", *TINY, "scale=paper", offline, status=1)
    assert "weights=FILE, or train from scratch with weights=null" in done.stderr
