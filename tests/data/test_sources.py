"""Zip archives, and downloads from a server on loopback."""

import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from defect_lab.data import limits
from defect_lab.data.loading import open_dataset
from defect_lab.errors import UserError
from tests.support.labelled_folders import put, read_folder, write_folder
from tests.support.rows import config_of
from tests.support.tracking import free_port


def test_a_zip_reads_like_its_folder(tmp_path):
    root = write_folder(tmp_path / "set")
    archive = Path(shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set"))
    assert read_folder(archive).digest == read_folder(root).digest


@pytest.mark.parametrize("member", ["../outside.png", "a\\..\\..\\outside.png", "C:/outside.png"])
def test_members_that_escape_are_refused(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        archive.writestr(member, "x")
    with pytest.raises(UserError, match="lies outside it"):
        read_folder(tmp_path / "set.zip")
    assert not list(tmp_path.rglob("outside.png"))


def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    archive = shutil.make_archive(tmp_path / "set", "zip", write_folder(tmp_path / "set"))
    with pytest.raises(UserError, match="past the limit"):
        read_folder(Path(archive))


@pytest.fixture
def served(tmp_path):
    """The address of `tmp_path / "mirror.zip"`."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mirror.zip"
        server.shutdown()


def _download(url, cache):
    return open_dataset(config_of("data=neu_det", f"data.download.url={url}").data, cache)


def test_neu_det_in_the_mirrors_layout(shared, tmp_path, served):
    source, others = shared / "data/neu_det", {"IMAGES": "Images", "ANNOTATIONS": "Annotations"}
    with zipfile.ZipFile(tmp_path / "mirror.zip", "w") as archive:
        archive.writestr("repository/screenshot.jpg", "unrelated")
        for file in source.glob("*/*"):
            is_apart = file.stem.endswith(("_1", "_2", "_3", "_4", "_5"))
            folder = f"Validation_{others[file.parent.name]}" if is_apart else file.parent.name
            archive.write(file, f"repository/{folder}/{file.name}")
    dataset = _download(served, tmp_path / "cache")
    assert dataset.summary.images == {"train": 1260, "val": 360, "test": 180}
    local = open_dataset(config_of(f"data.root={source}").data, tmp_path / "cache")
    (tmp_path / "mirror.zip").unlink()
    assert _download(served, tmp_path / "cache").digest == local.digest


def test_a_download_with_other_content_is_not_kept(tmp_path, served):
    root = write_folder(tmp_path / "set")
    (root / "images").rename(root / "IMAGES")
    (root / "labels").rename(root / "ANNOTATIONS")
    shutil.make_archive(tmp_path / "mirror", "zip", root)
    with pytest.raises(UserError, match="are not the pinned ones"):
        _download(served, tmp_path / "cache")
    assert not list((tmp_path / "cache").rglob("*.png"))
    put(tmp_path / "mirror.zip", "<html>Please sign in</html>")
    with pytest.raises(UserError, match="whole zip archive"):
        _download(served, tmp_path / "cache")


def test_offline_says_how_to_pass_a_copy(tmp_path):
    with pytest.raises(UserError, match=r"Cannot download .* data.root=DIR"):
        _download(f"http://127.0.0.1:{free_port()}/mirror.zip", tmp_path)
