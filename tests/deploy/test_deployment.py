"""One trained run and its bundle, used in every way that the manual describes."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import mlflow
import numpy as np
import pytest
from PIL import Image

from defect_lab.cli.main import run as run_verb
from defect_lab.data.generated import generated
from defect_lab.data.settings import Generation
from defect_lab.deploy import open_bundle, open_run
from defect_lab.errors import UserError
from defect_lab.runs.predictions import load_predictions
from defect_lab.runs.tracking_store import database_uri
from defect_lab.runs.workspace import Workspace
from tests.support.commands import lab_json
from tests.support.labelled_folders import put

_DRAWN = Generation(count=90, width=160, height=72, defect_size=26, defect_free_share=0.2, seed=0)
_RECIPE = ["recipe.image_size=64", "recipe.epochs=24", "recipe.batch_size=8", "model.width=0.25"]
_ROW = ["model=yolov8n", "component=tiling", "recipe.tiling.size=96", *_RECIPE]
_ROW += ["recipe.validation_vote_iou=0.6", "recipe.validate_every=24", "trainer.threads=1"]


class Deployed:
    def __init__(self, root):
        self.workspace, self.images = root / "work", root / "images"
        shutil.copytree(generated(_DRAWN, root / "cache"), self.images)
        for file in sorted(self.images.glob("*.jpg"))[::2]:
            Image.fromarray(np.uint8(np.array(Image.open(file))[..., None] * [1, 0.9, 0.7])).save(
                file
            )
        labels = (self.images / "labels.json").read_text()
        put(self.images / "labels.json", labels.replace('"dent"', '"=1+1 <b>凹坑"'))
        self.data = ["data=custom", f"data.root={self.images}", "data.shares=[6,2,2]"]
        self.run = lab_json(self.workspace, "train", *_ROW, *self.data)["run"]
        self.exported = lab_json(
            self.workspace, "export", f"run={self.run}", "runtime=onnxruntime", f"output={root}/b"
        )
        self.bundle = Path(self.exported["bundle"])
        self.predictor = open_bundle(self.bundle)
        arrays = (np.array(Image.open(file)) for file in sorted(self.images.glob("*.jpg"))[1::2])
        self.grey = next(image for image in arrays if self.predictor.predict(image))


@pytest.fixture(scope="module")
def deployed(tmp_path_factory):
    return Deployed(tmp_path_factory.mktemp("deploy"))


@pytest.fixture
def lab(deployed, capsys):
    def call(*arguments, status=0):
        assert run_verb([*arguments, f"workspace={deployed.workspace}", "json=true"]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if out else err

    return call


def _entries(result):
    document = json.loads(Path(result["output"], "predictions.json").read_text())
    return {(entry["file"], entry["frame"]): entry for entry in document["images"]}


def _same(defects, expected):
    assert [d.label for d in defects] == [d.label for d in expected]
    np.testing.assert_allclose([d.box for d in defects], [d.box for d in expected], atol=0.02)


def test_the_bundle_scores_as_its_run_and_says_so(deployed):
    exported, card = deployed.exported, (deployed.bundle / "README.md").read_text()
    assert exported["run_test"]["map50"] > 0.3
    for metric in ("map50", "map50_95"):
        assert exported["test"][metric] == pytest.approx(exported["run_test"][metric], abs=1e-3)
        assert f"{100 * exported['test'][metric]:.2f}" in card
    assert f"{exported['timing']['milliseconds']:.1f} ms" in card
    assert "False rejects" in card
    assert "=1+1 &lt;b&gt;凹坑" in card
    for file in deployed.bundle.iterdir():
        assert str(Path(__file__).parents[2]).encode() not in file.read_bytes()


@pytest.mark.parametrize("way", ["run", "onnxruntime", "openvino"])
def test_evaluate_and_predict_give_the_same_boxes(deployed, lab, way):
    model = [f"bundle={deployed.bundle}", f"runtime={way}"]
    model = [f"run={deployed.run}"] if way == "run" else model
    entries = _entries(lab("predict", *model, f"source={deployed.images}"))
    classes = lab("evaluate", f"run={deployed.run}")["operating_point"]["classes"]
    thresholds = np.array([point["threshold"] for point in classes.values()])
    run, compared = Workspace(deployed.workspace).run(deployed.run), 0
    for part in ("val", "test"):
        files, _, found = load_predictions(run.predictions_file(run.own_evaluation(), part))
        for file, (boxes, labels, scores) in zip(files, found, strict=True):
            kept, defects = scores >= thresholds[labels], entries[file, None]["defects"]
            assert [d["label"] for d in defects] == [list(classes)[n] for n in labels[kept]]
            for defect, box, score in zip(defects, boxes[kept], scores[kept], strict=True):
                assert [*defect["box"], defect["score"]] == pytest.approx([*box, score], abs=0.02)
            compared += len(defects)
    assert compared > 20


def test_a_target_miss_rate_reaches_predict(deployed, lab):
    goal = f"run={deployed.run}", "max_miss_rate=0.05"
    classes = lab("evaluate", *goal)["operating_point"]["classes"]
    used = lab("predict", *goal, f"source={deployed.images}/generated_0000001.jpg")["thresholds"]
    assert used == {name: point["threshold"] for name, point in classes.items()}
    assert used != deployed.predictor.thresholds


def test_an_unreadable_image_is_reported_and_never_defect_free(deployed, lab, tmp_path):
    image, source = Image.fromarray(deployed.grey), tmp_path / "相机 1"
    put(source / "=good.png", image)
    put(source / "sub/deep.png", Image.fromarray(deployed.grey.astype(np.uint16) * 257))
    put(source / "twelve_bits.png", Image.fromarray(deployed.grey.astype(np.uint16) * 16))
    put(source / "cut.jpg", cv2.imencode(".jpg", deployed.grey)[1].tobytes()[:-300])
    put(source / "empty.bmp", b"")
    put(source / "text.mp4", "no video")
    put(source / "notes.txt", "passed over")
    image.save(source / "pages.tif", save_all=True, append_images=[image])
    (source / "gone.jpg").symlink_to("nowhere")
    result = lab("predict", f"bundle={deployed.bundle}", f"source={source}", status=1)
    assert [result[key] for key in ("defective", "defect_free", "unreadable")] == [2, 0, 6]
    assert result["passed_over"] == {".txt": 1}
    entries, output = _entries(result), Path(result["output"])
    assert entries["sub/deep.png", None]["defects"] == entries["=good.png", None]["defects"]
    assert entries["cut.jpg", None]["defects"] is None
    assert "white_level" in entries["twelve_bits.png", None]["problem"]
    with (output / "images.csv").open(newline="") as file:
        statuses = {line["file"]: line["status"] for line in csv.DictReader(file)}
    assert (statuses["'=good.png"], statuses["pages.tif"]) == ("defective", "unreadable")
    assert len((output / "defects.csv").read_text().splitlines()) == 1 + sum(
        result["defects"].values()
    )
    assert Image.open(output / "annotated/sub/deep.png.jpg").size == image.size


def test_a_video_gives_each_frame_and_a_cut_one_says_so(deployed, lab, tmp_path):
    video, frames = tmp_path / "line:1.avi", [np.roll(deployed.grey, n, axis=1) for n in range(40)]
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"FFV1"), 10, (160, 72), False)
    for frame in frames:
        writer.write(frame)
    writer.release()
    arguments = "predict", f"bundle={deployed.bundle}", f"source={video}", "annotate=all"
    result = lab(*arguments)
    assert len(list(Path(result["output"]).glob("annotated/*/*.jpg"))) == 40
    for entry, frame in zip(_entries(result).values(), frames, strict=True):
        expected = [defect.box for defect in deployed.predictor.predict(frame)]
        np.testing.assert_allclose([d["box"] for d in entry["defects"]], expected, atol=0.02)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert "cut off" in list(_entries(lab(*arguments, status=1)).values())[-1]["problem"]


def test_the_python_api(deployed):
    predictor, grey = deployed.predictor, deployed.grey
    expected = predictor.predict(grey)
    _same(open_run(deployed.run[:6], deployed.workspace).predict(grey), expected)
    for form in (grey[..., None], np.dstack([grey] * 3), np.asfortranarray(grey)):
        _same(predictor.predict(form), expected)
    deep = np.rint(grey / 255 * 4095).astype(np.uint16)
    _same(open_bundle(deployed.bundle, white_level=4095).predict(deep), expected)
    for bad in (grey / 255, grey[None], grey[:0], "a.jpg", deep):
        with pytest.raises(UserError):
            predictor.predict(bad)


def test_a_stream_is_read_only_a_little_ahead_even_from_one_buffer(deployed):
    given, buffer = [], np.empty_like(deployed.grey)

    def camera():
        while True:
            buffer[:] = np.roll(deployed.grey, 40 * (len(given) % 2), axis=1)
            given.append(None)
            yield buffer

    stream = open_bundle(deployed.bundle, threads=2).predict_each(camera())
    expected = [deployed.predictor.predict(np.roll(deployed.grey, n, axis=1)) for n in (0, 40)]
    for number in range(100):
        _same(next(stream), expected[number % 2])
    assert len(given) < 200


def test_a_bundle_runs_without_torch_and_without_telemetry(deployed, tmp_path):
    script = (
        "import sys; from defect_lab.cli.main import run; sys.modules['torch'] = None\n"
        "for runtime in ('onnxruntime', 'openvino'):\n"
        "    assert run([*sys.argv[1:], f'runtime={runtime}']) == 0\n"
        "import openvino_telemetry; assert not openvino_telemetry.Telemetry().consent"
    )
    arguments = "predict", f"bundle={deployed.bundle}", f"source={deployed.images}"
    home = tmp_path / "home"
    home.mkdir()
    command = [sys.executable, "-c", script, *arguments]
    subprocess.run(command, cwd=tmp_path, env={"HOME": str(home)}, check=True)
    assert sorted(path.name for path in tmp_path.glob("predictions/*")) == ["images", "images-2"]
    assert not list(home.iterdir()), "a runtime has stored an identifier"


def test_mlflow_opens_and_registers_the_bundle(deployed, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", database_uri(deployed.workspace / "mlflow.db"))
    assert mlflow.register_model(deployed.exported["mlflow_model"], "line").version == 1
    frame = mlflow.pyfunc.load_model("models:/line/1").predict(deployed.grey[None, ..., None])
    expected = deployed.predictor.predict(deployed.grey)
    assert frame["label"].tolist() == [defect.label for defect in expected]
    np.testing.assert_allclose(
        frame[["x1", "y1", "x2", "y2"]], [d.box for d in expected], atol=0.01
    )


def test_int8_is_scored_and_fails_beyond_its_tolerance(deployed, lab, monkeypatch):
    onnx = (deployed.bundle / "model.onnx").read_bytes()
    monkeypatch.setattr("defect_lab.deploy.export.to_onnx", lambda detector: onnx)
    monkeypatch.setattr("defect_lab.cli.export.update_mirror", lambda *_: None)
    result = lab("export", f"run={deployed.run}", "int8=true", "tolerance=10")
    assert (result["precision"], result["runtime"]) == ("int8", "openvino")
    assert open_bundle(result["bundle"]).predict(deployed.grey)
    before = sorted(Workspace(deployed.workspace).exports.iterdir())
    monkeypatch.setattr("defect_lab.ops.detection.pad_and_stack", _darkened)
    assert "No bundle is written" in lab("export", f"run={deployed.run}", status=1)
    assert sorted(Workspace(deployed.workspace).exports.iterdir()) == before


def _darkened(images, size):
    return np.zeros((len(images), size[1], size[0], 3), np.uint8)


def test_a_report_names_the_row_that_fits_a_budget(deployed, lab):
    for budget, words in (("1e5", "The best row within"), ("1e-5", "No row fits")):
        files = lab("report", *_ROW, *deployed.data, f"max_latency_ms={budget}")
        text = Path(files["report"]).read_text()
        assert words in text
        assert (f"defect-lab export run={deployed.run}" in text) == (budget == "1e5")


def test_a_report_with_other_arguments_names_those_that_differ(deployed, lab):
    message = lab("report", *_ROW, *deployed.data, "recipe.epochs=25", status=1)
    assert f"was trained as {deployed.run}, which differs in recipe.epochs." in message


def test_a_run_is_found_by_its_checkpoint(deployed):
    workspace = Workspace(deployed.workspace)
    assert workspace.find_run(str(workspace.run(deployed.run).best_checkpoint)).id == deployed.run


def test_mistakes_name_their_cause(deployed, lab, tmp_path):
    bundle, source = f"bundle={deployed.bundle}", f"source={deployed.images}"
    damaged = shutil.copytree(deployed.bundle, tmp_path / "damaged")
    put(damaged / "model.onnx", (damaged / "model.onnx").read_bytes()[:-1])
    for arguments, words in (
        ([source], "either run=ID or bundle"),
        ([bundle, "source=nowhere"], "does not exist"),
        ([bundle, f"source={damaged}"], "holds no JPEG"),
        ([bundle, source, f"output={deployed.images}"], "is in use"),
        ([bundle, source, "max_miss_rate=0.1"], "fixed when it is exported"),
        ([f"bundle={damaged}", source], "damaged"),
        ([f"bundle={deployed.images}", source], "is no bundle"),
        ([f"run={deployed.bundle}", source], "bundle=FOLDER"),
        ([f"run={deployed.run}", source, "max_miss_rate=5"], "0.05 for 5%"),
        ([f"run={deployed.run}", source, "max_miss_rate=5%"], "0.05 for 5%"),
        ([bundle, source, "threshold=0,5"], "holds several values"),
        ([f"model={deployed.bundle.name}", source], "bundle=FOLDER"),
    ):
        assert words in lab("predict", *arguments, status=1)
