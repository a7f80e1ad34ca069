import json

import pytest

from defect_lab.errors import UserError
from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from defect_lab.studies.reevaluation import data_of
from defect_lab.studies.registration import register
from tests.support.labelled_folders import scenes, write_folder


def test_a_run_finds_the_packaged_split_after_the_package_has_moved(shared, tmp_path):
    (cell,) = expand(Composer([f"data.root={shared}/data/neu_det", f"workspace={tmp_path}"])).cells
    register(cell)
    stored = json.loads(cell.run.data_file.read_text())
    stored["settings"]["benchmark_split"] = "/old/site-packages/conf/data/neu_det_split.csv"
    cell.run.data_file.write_text(json.dumps(stored))
    assert data_of(Composer([f"workspace={tmp_path}"]), cell.run).digest == cell.dataset.digest


def test_moved_data_are_asked_for_and_then_found(tmp_path):
    root, workspace = write_folder(tmp_path / "set", scenes(20)), f"workspace={tmp_path}/work"
    (cell,) = expand(
        Composer(["data=custom", "model=yolov7", f"data.root={root}", workspace])
    ).cells
    register(cell)
    moved = root.rename(tmp_path / "moved")
    with pytest.raises(UserError, match=r"have left .*Pass data\.root=DIR"):
        data_of(Composer([workspace]), cell.run)
    found = data_of(Composer([workspace, f"data.root={moved}"]), cell.run)
    assert found.digest == cell.dataset.digest
