import csv
import io
import shutil
import statistics
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from defect_lab.reporting.audit_page import write_audit
from defect_lab.reporting.document import Grid, Heading, Points
from defect_lab.reporting.formats.latex import latex_page
from defect_lab.reporting.formats.markdown import markdown_table
from defect_lab.reporting.formats.spreadsheet import csv_text
from defect_lab.runs.workspace import Workspace
from tests.support.commands import TINY, lab, lab_json
from tests.support.labelled_folders import put, read_folder, scenes, write_folder

_STUDY = ["study=efc_ablation", "ablation=v7,v7_ff", *TINY, "recipe.epochs=3"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("report")
    return workspace, lab_json(workspace, "train", "-m", *_STUDY, "seed=0,1")["cells"]


def test_the_table_holds_the_runs_means_and_keeps_missing_cells_visible(trained):
    workspace, cells = trained
    files = lab_json(workspace, "report", *_STUDY)
    table = pd.read_csv(files["table"], index_col="row")
    for row, line in table.iterrows():
        scores = [100 * cell["test"]["map50"] for cell in cells if cell["row"] == row]
        expected = statistics.mean(scores), statistics.stdev(scores), 2, 3
        assert tuple(line[["map50", "map50_sd", "runs", "planned_runs"]]) == pytest.approx(expected)
    assert table["component_fusion_faster"].tolist() == [False, True]
    assert (table[["gflops", "params", "fps"]] > 0).all(axis=None)
    page = (workspace / "reports/efc_ablation/report.md").read_text()
    for fact in ("2 of 3", "seed 2 (pending)", "doubles the strides", "generated images", "smoke"):
        assert fact in page
    # Published figures belong to NEU-DET, and reports name no folder.
    assert not any(word in page for word in ("Published", "NEU-DET", str(workspace)))
    lab(workspace, "report", *_STUDY)
    assert (workspace / "reports/efc_ablation/report.md").read_text() == page


def test_nothing_is_timed_while_anything_trains(trained):
    workspace, cells = trained
    with Workspace(workspace).run(cells[0]["run"]).try_lock():
        assert "FPS is not measured" in lab(workspace, "report", *_STUDY, "retime=true").stdout


def test_other_settings_do_not_replace_a_report_by_an_empty_one(trained):
    assert "same arguments" in lab(trained[0], "report", *_STUDY, "seed=7", status=1).stderr


def test_evaluate_gives_the_stored_scores_and_new_ones_for_another_suppression(trained):
    workspace, (cell, *_) = trained
    stored = lab_json(workspace, "evaluate", f"run={cell['run'][:8]}")
    assert stored.pop("operating_point")["classes"]
    assert stored == {key: cell[key] for key in ("run", "val", "test")}
    soft = lab_json(workspace, "evaluate", f"run={cell['run']}", "component=soft_nms")
    assert (soft["val"] != stored["val"], soft["test"]["threshold"]) == (
        True,
        soft["val"]["threshold"],
    )


@pytest.mark.soak
def test_published_figures_have_columns_of_their_own(shared, tmp_path):
    study = ["study=efc_ablation", "scale=smoke", "seed=0", f"data.root={shared / 'data/neu_det'}"]
    lab(tmp_path, "train", *study, "ablation=efc_yolo")
    table = pd.read_csv(lab_json(tmp_path, "report", *study)["table"])
    assert table["published_map50"].iloc[[0, -1]].tolist() == [81.36, 85.86]
    assert table["map50"].notna().tolist() == [False] * 7 + [True]
    published = pd.read_csv(shared / "reference/published.csv").to_numpy()
    assert all(value in published for value in table.filter(like="published").to_numpy().flat)


@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>|~&#!a", "&lt;", "<b>", "a b"]), min_size=1).map("".join)
)
def test_text_stays_text_in_markdown(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(markdown_table(pd.DataFrame({"a": [text], "b": ["x"]})))
    cells = [[(c.type, c.content) for c in token.children] for token in tokens if token.children]
    assert cells[2:] == [[("text", text)], [("text", "x")]]


def test_text_stays_text_in_a_spreadsheet():
    text = csv_text(pd.DataFrame({"row": ["=1+1", "a,b"], "gain": [-1.5, None]}))
    assert list(csv.reader(io.StringIO(text))) == [["row", "gain"], ["'=1+1", "-1.5"], ["a,b", ""]]


def test_text_stays_text_in_the_audit(tmp_path):
    root = write_folder(tmp_path / "<i>", scenes(classes=("<script>a</script>", '"><b x="')))
    page = write_audit(read_folder(root), tmp_path / "reports").read_text()
    assert "&lt;script&gt;a" in page
    assert not any(markup in page for markup in ("<script>", "<i>", "<b x="))


_NAMES = ("<b>", "=1+1", "a_b&c", "划痕", "[x]$%#^~\\--")


def _compiled(file):
    has_programs = all(map(shutil.which, ("pdflatex", "pdftotext", "kpsewhich")))
    if not has_programs or subprocess.call(["kpsewhich", "c70gbsn.fd"]):
        pytest.skip("needs pdftotext, and pdflatex with CJK fonts")
    subprocess.run(
        ["pdflatex", "-halt-on-error", file.name], cwd=file.parent, check=True, input=b""
    )
    return subprocess.check_output(
        ["pdftotext", "-layout", file.with_suffix(".pdf"), "-"], text=True
    )


def test_text_stays_text_in_latex(tmp_path):
    blocks = [Heading(1, _NAMES[0]), Points(_NAMES), Grid(pd.DataFrame({"a": _NAMES, "b": "✓"}))]
    text = _compiled(put(tmp_path / "report.tex", latex_page(blocks)))
    assert all(text.count(name) >= 2 for name in _NAMES)


def test_a_plain_multirun_with_soft_nms_and_odd_names_in_every_format(tmp_path):
    root = write_folder(tmp_path / "set", scenes(50, _NAMES))
    study = [
        "component=[],[soft_nms]",
        "seed=0,1",
        "model=yolov7",
        "data=custom",
        f"data.root={root}",
    ]
    study += ["scale=smoke", "labels.yolov7='<i>=$a$'"]
    lab(tmp_path, "train", *study)
    files = {kind: Path(file) for kind, file in lab_json(tmp_path, "report", *study).items()}
    page = files["page"].read_text()
    assert all(text in page for text in ("&lt;i&gt;=$a$", "a_b&amp;c", "Soft, only above IoU 0.5"))
    assert ("<i>" not in page, page.count("<img"), "://" not in page) == (True, 5, True)
    confusion = ElementTree.parse(files["page"].parent / "figures/1_confusion.svg")
    assert {*_NAMES, "<i>=$a$"} <= set(confusion.getroot().itertext())
    comparisons = pd.read_csv(files["comparisons"])
    assert (comparisons["seeds"].tolist(), comparisons["verdict"].notna().all()) == ([2, 2], True)
    assert 'href="unnamed/report.html"' in (tmp_path / "reports/index.html").read_text()
    assert "Soft-NMS" in _compiled(files["latex"])
