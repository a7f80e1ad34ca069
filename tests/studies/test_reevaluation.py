import json

from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from defect_lab.studies.reevaluation import data_of
from defect_lab.studies.registration import register


def test_a_run_finds_the_packaged_split_after_the_package_has_moved(shared, tmp_path):
    (cell,) = expand(Composer([f"data.root={shared}/data/neu_det", f"workspace={tmp_path}"])).cells
    register(cell)
    stored = json.loads(cell.run.data_file.read_text())
    stored["settings"]["benchmark_split"] = "/old/site-packages/conf/data/neu_det_split.csv"
    cell.run.data_file.write_text(json.dumps(stored))
    assert data_of(Composer([f"workspace={tmp_path}"]), cell.run).digest == cell.dataset.digest
