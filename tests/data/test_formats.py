import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from defect_lab.errors import UserError
from tests.support.labelled_folders import (
    FORMATS,
    findings_of,
    put,
    read_folder,
    scenes,
    write_folder,
)

_CLASSES = ["crack", "oil spot", "划痕", "a<b&c", "no", "01"]


@st.composite
def _scene(draw):
    size = draw(st.integers(32, 300)), draw(st.integers(32, 300))
    x, y = (
        st.lists(st.integers(0, 4 * side), min_size=2, max_size=2, unique=True) for side in size
    )
    shapes = draw(st.lists(st.tuples(st.sampled_from(_CLASSES), x, y), min_size=1, max_size=4))
    return size, [(c, min(x) / 4, min(y) / 4, max(x) / 4, max(y) / 4) for c, x, y in shapes]


@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(["a", "B 1", "图.2", "c.rf", "É"]), _scene(), min_size=1))
def test_every_format_gives_the_same_boxes(tmp_path_factory, content):
    content = content | {"clean": ((40, 40), [])}
    expected = {f"images/{name}.png": sorted(set(boxes)) for name, (_, boxes) in content.items()}
    digests = set()
    for label_format in FORMATS:
        dataset = read_folder(write_folder(tmp_path_factory.mktemp("set"), content, label_format))
        assert dataset.format == label_format
        assert {sample.file: list(sample.boxes) for sample in dataset.samples} == expected
        digests.add(dataset.digest)
    assert len(digests) == 1


_SAVED_AS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("label_format", FORMATS)
@pytest.mark.parametrize("change", _SAVED_AS)
def test_files_as_editors_save_them(tmp_path, label_format, change):
    root = write_folder(tmp_path / "set", scenes(classes=("划痕", "凹坑")), label_format)
    clean = read_folder(root)
    for file in root.rglob("*.*"):
        if file.suffix != ".png":
            put(file, _SAVED_AS[change](file.read_text()))
    assert read_folder(root) == clean
    assert clean.classes == ("凹坑", "划痕")


@pytest.mark.parametrize(("separator", "point"), [("\t", "."), (";", "."), (",", "."), (";", ",")])
def test_yolo_separators(tmp_path, separator, point):
    root = write_folder(tmp_path / "set", label_format="yolo")
    clean = read_folder(root)
    for file in root.glob("labels/*"):
        put(file, file.read_text().replace(".", point).replace(" ", separator))
    assert read_folder(root) == clean


def test_yolo_names_come_from_a_yaml_a_names_file_or_the_numbers(tmp_path):
    root = write_folder(tmp_path / "set", label_format="yolo")
    put(root / "data.yaml", "names:\n  1: second\n  0: first\n")
    assert read_folder(root).classes == ("first", "second")
    (root / "data.yaml").unlink()
    assert read_folder(root).classes == ("0", "1")
    put(root / "labels/classes.txt", "one\r\ntwo\r\n")
    assert read_folder(root).classes == ("one", "two")


def test_yolo_polygons_become_their_boxes(tmp_path):
    root = write_folder(tmp_path / "set", scenes(1), "yolo")
    put(root / "labels/part_0.txt", "0 0.25 0.5 0.5 0.25 0.75 1.0\n")
    assert read_folder(root).samples[0].boxes == (("crack", 16, 12, 48, 48),)


def test_class_names_that_look_the_same_are_one_class(tmp_path):
    spellings = "r\u00e9sidu", "re\u0301sidu", " r\u00e9sidu\x00"
    root = write_folder(tmp_path / "set", scenes(classes=spellings), "labelme")
    assert read_folder(root).classes == spellings[:1]


def test_two_formats_need_a_choice(tmp_path):
    root = write_folder(write_folder(tmp_path / "set"), label_format="coco")
    with pytest.raises(UserError, match=r"coco \(labels.json\); voc .*data.format="):
        read_folder(root)
    assert read_folder(root, format="coco").digest == read_folder(root, format="voc").digest


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"0 32 24 10 10", "YOLO needs 0 to 1"),
        (b"7 0.5 0.5 0.1 0.1", "class 7 has no name"),
        (b"0 0.5 0.5 nan 0.1", "not a number"),
        (b"0 0.5 0.5", "3 values"),
        ("0 0.5 0.5 0.1 0.1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_label_names_its_cause_and_is_never_defect_free(tmp_path, line, cause):
    root = write_folder(tmp_path / "set", label_format="yolo")
    put(root / "labels/part_3.txt", line)
    dataset = read_folder(root, unlabelled="defect_free")
    (case,) = findings_of(dataset)["unreadable_label"]
    assert "part_3.txt" in case
    assert cause in case
    assert len(dataset.samples) == 11


def test_xml_entities_are_refused(tmp_path):
    root = write_folder(tmp_path / "set")
    put(root / "labels/part_0.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>')
    with pytest.raises(UserError, match="declares XML entities"):
        read_folder(root)
