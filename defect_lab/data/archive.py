"""Unpacks a zip archive into the cache."""

import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath, PureWindowsPath

from filelock import FileLock
from tqdm import tqdm

from defect_lab.data import limits
from defect_lab.errors import UserError
from defect_lab.files import digest_of

_BROKEN = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


def build_once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Has `fill` make a cache folder, unless it exists. The folder appears whole or not at all."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    staged = Path(scratch, "staged")
                    staged.mkdir()
                    fill(staged)
                    staged.rename(folder)
    return folder


def unpacked(archive: Path, cache: Path) -> Path:
    """The archive's content, in a folder that its members' names and checksums decide."""
    content = [(str(path), member.CRC, member.file_size) for path, member in _members(archive)]
    folder = cache / "archives" / digest_of(content)[:24]
    return build_once(folder, lambda staged: extract(archive, staged))


def extract(archive: Path, target: Path, folders: Collection[str] | None = None) -> None:
    """Writes plain files only. With `folders`, takes just the files directly in such folders."""
    members = _members(archive)
    if folders is not None:
        members = [(path, member) for path, member in members if path.parent.name in folders]
    size = sum(member.file_size for _, member in members)
    if size > shutil.disk_usage(target).free:
        raise UserError(f"{archive.name} unpacks to {size / 2**30:.1f} GiB, more than is free.")
    try:
        with zipfile.ZipFile(archive) as source:
            for path, member in tqdm(members, "Unpacking", leave=False, delay=1, disable=None):
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                with source.open(member) as packed, (target / path).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except _BROKEN as error:
        raise UserError(f"{archive.name} cannot be unpacked ({error}). Get it again.") from None


def _members(archive: Path) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    try:
        with zipfile.ZipFile(archive) as source:
            members = source.infolist()
    except _BROKEN:
        raise UserError(
            f"{archive} is neither a folder nor a whole zip archive. Pass the folder that holds "
            "the images and their labels."
        ) from None
    size = sum(member.file_size for member in members)
    most = min(limits.ARCHIVE_BYTES, max(2**30, limits.ARCHIVE_EXPANSION * archive.stat().st_size))
    if size > most or len(members) > limits.ARCHIVE_MEMBERS:
        raise UserError(
            f"{archive.name} unpacks to {size / 2**30:.1f} GiB in {len(members):,} files, past the "
            "limit for an archive of its size. If you trust it, unpack it and pass the folder."
        )
    files = []
    for member in members:
        path = PureWindowsPath(member.filename)
        if path.anchor or ".." in path.parts:
            raise UserError(f"{archive.name} is refused: {member.filename!r} lies outside it.")
        if member.flag_bits & 1:
            raise UserError(f"{archive.name} is encrypted. Unpack it and pass the folder.")
        if not member.filename.endswith(("/", "\\")):
            files.append((PurePosixPath(*path.parts), member))
    return files
