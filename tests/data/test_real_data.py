"""Published sets and real exports, against counts that were made independently."""

import re
import shutil
from collections import defaultdict

import pytest

from defect_lab.data.dataset import PARTS, box_counts
from defect_lab.data.loading import open_dataset
from tests.support.commands import lab_json
from tests.support.labelled_folders import findings_of, put, texture
from tests.support.rows import config_of

_EXPORTS = {
    "as_exported/neu_kaggle": (44, 93, "voc"),
    "as_exported/crack_yolo": (78, 75, "yolo"),
    "as_exported/weld_yolo": (36, 119, "yolo"),
    "as_exported/wagon_coco": (20, 86, "coco"),
    "as_exported/inclusion_labelme": (18, 101, "labelme"),
    "as_exported/inclusion_yolo_polygons": (18, 101, "yolo"),
    "as_exported/rebar_cvat": (4, 200, "cvat"),
    "gc10_det_sample": (21, 35, "voc"),
}


def _open(name, root, tmp_path, *overrides):
    return open_dataset(
        config_of(f"data={name}", f"data.root={root}", *overrides).data, tmp_path / "cache"
    )


@pytest.mark.parametrize("folder", _EXPORTS)
def test_exports_need_no_option(shared, tmp_path, folder):
    dataset = _open("custom", shared / "data" / folder, tmp_path)
    assert (dataset.images_read, dataset.boxes_read, dataset.format) == _EXPORTS[folder]
    dataset.require_usable(0.05)


@pytest.mark.soak
def test_exports_train_and_evaluate(shared, tmp_path):
    roots = ",".join(str(shared / "data" / folder) for folder in _EXPORTS)
    cells = lab_json(
        tmp_path, "train", "model=yolov7", "data=custom", f"data.root={roots}", "scale=smoke"
    )["cells"]
    assert [cell["test"]["images"] > 0 for cell in cells] == [True] * len(_EXPORTS)


def test_neu_det(shared, tmp_path):
    dataset = _open("neu_det", shared / "data/neu_det", tmp_path)
    findings = findings_of(dataset)
    assert (dataset.images_read, dataset.boxes_read) == (1800, 4189)
    assert (box_counts(dataset.samples).total(), len(findings["repeated_box"])) == (4186, 3)
    assert findings["copies"] == (
        "IMAGES/patches_101.jpg = IMAGES/patches_105.jpg",
        # The same picture, turned by a quarter.
        "IMAGES/scratches_232.jpg = IMAGES/scratches_247.jpg",
    )
    assert "differs_from_published" not in findings


def test_the_gc10_sample_gets_english_names(shared, tmp_path):
    dataset = _open("gc10_det", shared / "data/gc10_det_sample", tmp_path)
    dataset.require_usable(0.05)
    assert box_counts(dataset.samples).total() == 35
    assert set(dataset.classes) - set(box_counts(dataset.samples)) == {"inclusion"}


def test_all_gc10_labels_split_by_coil(shared, tmp_path):
    labels = shutil.copytree(shared / "data/gc10_det_labels", tmp_path / "gc10/lable")
    for number, label in enumerate(sorted(labels.iterdir())):
        image = texture(label.stem, (128, 62))
        for folder in {number % 10 + 1, 1 if number < 14 else number % 10 + 1}:
            put(tmp_path / f"gc10/{folder}/{label.stem}.png", image)
    dataset = _open("gc10_det", tmp_path / "gc10", tmp_path, "data.size_mismatch=rescale")
    dataset.require_usable(0.05)
    assert (len(dataset.classes), dataset.boxes_read) == (10, 3542)
    assert [": d at " in case for case in findings_of(dataset)["unknown_class"]] == [True]
    sides = defaultdict(set)
    for sample in dataset.samples:
        sides[re.search(r"img_\d+_(\w+?)_", sample.file)[1]].add(sample.part)
    assert (len(sides), {len(parts) for parts in sides.values()}) == (467, {1})
    for part, share in zip(PARTS, (0.7, 0.2, 0.1), strict=True):
        assert set(box_counts(dataset.part(part))) == set(dataset.classes)
        # One coil alone holds 9% of the images.
        assert len(dataset.part(part)) / len(dataset.samples) == pytest.approx(share, abs=0.05)
