import os

import pytest

from defect_lab.data import limits
from defect_lab.errors import UserError
from tests.support.labelled_folders import (
    findings_of,
    put,
    read_folder,
    scenes,
    texture,
    voc_text,
    write_folder,
)

_SIZE = 64, 48


@pytest.fixture
def root(tmp_path):
    return write_folder(tmp_path / "set", scenes(30))


def _boxes(dataset, name="part_0"):
    return next((s.boxes for s in dataset.samples if s.file == f"images/{name}.png"), None)


def test_a_clean_set_has_no_findings_and_is_not_written_to(root):
    before = {file: file.stat().st_mtime_ns for file in root.rglob("*")}
    assert read_folder(root).findings == ()
    assert {file: file.stat().st_mtime_ns for file in root.rglob("*")} == before


@pytest.mark.parametrize(
    ("boxes", "kind", "kept"),
    [
        ([], "defect_free", ()),
        ([("pit", 30, 20, 10, 5)], "inverted_box", (("pit", 10, 5, 30, 20),)),
        ([("pit", 1, 2, 9, 9)] * 2, "repeated_box", (("pit", 1, 2, 9, 9),)),
        ([("pit", -5, 2, 90, 9)], "out_of_frame_box", (("pit", 0, 2, 64, 9),)),
        ([("pit", 5, 2, 5, 9)], "empty_box", None),
        ([("Crack", 1, 2, 9, 9)], "similar_classes", (("Crack", 1, 2, 9, 9),)),
        ([("rare", 1, 2, 9, 9)], "class_absent", (("rare", 1, 2, 9, 9),)),
    ],
)
def test_odd_boxes(root, boxes, kind, kept):
    put(root / "labels/part_0.xml", voc_text(_SIZE, boxes))
    dataset = read_folder(root)
    assert _boxes(dataset) == kept
    assert ("rare" if kind == "class_absent" else "part_0") in findings_of(dataset)[kind][0]


def test_a_missing_label_is_defect_free_only_on_request(root):
    (root / "labels/part_0.xml").unlink()
    assert _boxes(read_folder(root)) is None
    assert findings_of(read_folder(root)) == {"image_without_label": ("images/part_0.png",)}
    assert _boxes(read_folder(root, unlabelled="defect_free")) == ()


def test_a_size_that_contradicts_the_image(root):
    put(root / "labels/part_0.xml", voc_text((128, 96), [("pit", 10, 10, 40, 40)]))
    assert "is 64×48, but" in findings_of(read_folder(root))["size_mismatch"][0]
    assert _boxes(read_folder(root, size_mismatch="rescale")) == (("pit", 5, 5, 20, 20),)


def test_damage_beyond_the_limit_stops_the_run(root):
    (root / "images/part_0.png").unlink()
    read_folder(root).require_usable(0.05)
    put(root / "images/part_1.png", (root / "images/part_1.png").read_bytes()[:200])
    dataset = read_folder(root)
    assert set(findings_of(dataset)) == {"label_without_image", "unreadable_image"}
    with pytest.raises(UserError, match=r"(?s)7% of the data is damaged.*part_1.png.*part_0.xml"):
        dataset.require_usable(0.05)


def test_edits_are_seen_even_with_the_old_time_stamp(root):
    digests = {read_folder(root).digest}
    for name, content in (
        ("labels/part_0.xml", voc_text(_SIZE, [("crack", 5, 6, 30, 28)])),
        ("images/part_0.png", texture("another")),
    ):
        stamp = (root / name).stat()
        os.utime(put(root / name, content), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        digests.add(read_folder(root).digest)
    assert len(digests) == 3


@pytest.mark.parametrize(("limit", "value"), [("PIXELS_PER_IMAGE", 999), ("BOXES_PER_IMAGE", 0)])
def test_limits(root, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=f"the limit is {value}"):
        read_folder(root)
