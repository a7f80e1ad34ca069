import shutil
from collections import Counter

import pytest
from PIL import Image

from defect_lab.data.split_file import format_split_file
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

_LABEL = voc_text((64, 64), [("crack", 4, 4, 20, 20)])


def _parts(dataset):
    return {sample.file: sample.part for sample in dataset.samples}


@pytest.fixture
def root(tmp_path):
    return write_folder(tmp_path / "set", scenes(40))


def test_splits_are_stratified_seeded_and_independent_of_the_path(root, tmp_path):
    dataset = read_folder(root)
    counts = Counter((sample.part, sample.boxes[0].label) for sample in dataset.samples)
    shares = {"train": 14, "val": 4, "test": 2}
    assert counts == {(part, name): n for part, n in shares.items() for name in dataset.classes}
    assert read_folder(shutil.copytree(root, tmp_path / "other")).digest == dataset.digest
    assert _parts(read_folder(root, split_seed=1)) != _parts(dataset)


def test_copies_of_one_picture_stay_on_one_side(root):
    picture = texture("original", (64, 64))
    copies = {"same.png": picture, "again.png": picture, "encoded.jpg": picture}
    copies |= {f"turn_{way.value}.jpg": picture.transpose(way) for way in Image.Transpose}
    siblings = {f"x_jpg.rf.{digit * 32}.png": texture(digit, (64, 64)) for digit in "1234"}
    for name, image in (copies | siblings).items():
        put(root / "images" / name, image)
        put(root / "labels" / f"{name[:-4]}.xml", _LABEL)
    for seed in range(5):
        dataset = read_folder(root, split_seed=seed)
        for group in (copies, siblings):
            assert len({_parts(dataset)[f"images/{name}"] for name in group}) == 1
    assert sorted(case.count(" = ") + 1 for case in findings_of(dataset)["copies"]) == [4, 10]


def test_folds_test_every_image_once_and_keep_groups_whole(root):
    folds = [_parts(read_folder(root, folds=4, fold=n, group_pattern=r"(\d)$")) for n in range(4)]
    for file in folds[0]:
        assert [parts[file] for parts in folds].count("test") == 1
    for parts in folds:
        assert len({(file[-5], part) for file, part in parts.items()}) == 10


def test_a_given_split_is_kept_with_its_leak_and_completed(tmp_path):
    content = list(scenes(30).items())
    root = write_folder(tmp_path / "set/train", dict(content[:24])).parent
    write_folder(root / "valid", dict(content[24:]))
    shutil.copy(root / "train/images/part_0.png", root / "valid/images/part_29.png")
    dataset = read_folder(root)
    assert all(
        (part == "val") == file.startswith("valid") for file, part in _parts(dataset).items()
    )
    assert dataset.part("test")
    assert "part_0.png (train) = valid/images/part_29.png (val)" in dataset.summary.caveats[0]
    assert "taken from the training part" in dataset.summary.caveats[1]
    assert "leak" not in findings_of(read_folder(root, resplit=True))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", ".PNG\t").replace("image.PNG", "Image"),
        lambda text: "My split\n" + text.replace(",val", ", Validation"),
    ],
)
def test_a_saved_split_is_read_back(root, tmp_path, change):
    dataset = read_folder(root, split_seed=5)
    file = put(tmp_path / "split.csv", change(format_split_file(dataset.samples)))
    assert read_folder(root, split=file).digest == dataset.digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,set\npart_0,train\n", "needs a header row"),
        ("image,split\npart_0,trian\n", r"split.csv:2: the split of part_0 is 'trian'"),
        ("image,split\npart_0,train\npart_0,test\n", "in both train and test"),
        ("image,split\nelse,train\n", "names none of the images"),
    ],
)
def test_a_wrong_split_file(root, tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_folder(root, split=put(tmp_path / "split.csv", text))
