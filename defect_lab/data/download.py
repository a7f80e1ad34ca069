"""Fetches a published data set."""

import http.client
import urllib.request
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from defect_lab.data import limits
from defect_lab.data.archive import build_once, extract
from defect_lab.data.settings import Download
from defect_lab.errors import UserError
from defect_lab.files import digest_of
from defect_lab.text import redact

_TIMEOUT_SECONDS = 10
_LOCAL_COPY = "Pass a local copy: data.root=DIR, or DATA=DIR with make."


def downloaded(
    source: Download, digest: str, cache: Path, digest_of_folder: Callable[[Path], str]
) -> Path:
    """The unpacked download. It is kept only if its images and labels have the given digest.

    The archive's own bytes are not pinned, since hosts compress the same commit differently.
    """

    def fill(staged: Path) -> None:
        archive = staged.with_name("download.zip")
        fetch(source.url, archive, _LOCAL_COPY)
        extract(archive, staged, source.folders)
        if digest_of_folder(staged) != digest:
            raise UserError(
                f"The images and labels at {redact(source.url)} are not the pinned ones. "
                + _LOCAL_COPY
            )

    return build_once(cache / "downloads" / digest_of([digest, source.folders])[:24], fill)


def fetch(url: str, target: Path, other_ways: str) -> None:
    """`other_ways` tells the user what to do if it fails."""
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            bar = tqdm(
                desc="Downloading", total=response.length, unit="B", unit_scale=True, disable=None
            )
            with bar, target.open("wb") as file:
                while (chunk := response.read(2**20)) and file.tell() <= limits.ARCHIVE_BYTES:
                    bar.update(file.write(chunk))
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        raise UserError(redact(f"Cannot download {url} ({reason}). {other_ways}")) from None
