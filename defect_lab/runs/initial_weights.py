"""Finds the checkpoint that a run starts from, and keeps it in the cache under its digest."""

import hashlib
import shutil
import zipfile
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from safetensors import SafetensorError, safe_open

from defect_lab.data.archive import build_once
from defect_lab.data.download import fetch
from defect_lab.errors import UserError
from defect_lab.files import atomic_write, digest_of
from defect_lab.runs.spec import InitialWeights
from defect_lab.runs.workspace import Workspace
from defect_lab.text import redact

_OTHER_WAYS = "Pass a copy as weights=FILE, or train from scratch with weights=null."


def find_weights(source: str, workspace: Workspace) -> InitialWeights:
    """`source` is a file, a URL or a run's id."""
    file, name = _locate(source, workspace)
    with file.open("rb") as content:
        weights = InitialWeights(
            name=name, digest=hashlib.file_digest(content, "sha256").hexdigest()
        )
        if not (kept := workspace.weights_file(weights.digest)).exists():
            content.seek(0)
            with atomic_write(kept) as copy:
                shutil.copyfileobj(content, copy)
    return weights


def _locate(source: str, workspace: Workspace) -> tuple[Path, str]:
    if source.startswith(("http://", "https://")):
        folder = workspace.cache / "downloads" / digest_of(redact(source))[:24]
        build_once(folder, lambda staged: _download(source, staged / "weights.pt"))
        # A model hub calls every file alike, and names the model before `/resolve/`.
        path = urlsplit(source).path.partition("/resolve/")[0]
        return folder / "weights.pt", PurePosixPath(path).name
    if (file := Path(source).expanduser()).is_file():
        return file, file.name
    try:
        run = workspace.find_run(source)
    except UserError:
        raise UserError(f"weights={source} is no file, URL or single run. {_OTHER_WAYS}") from None
    if not run.is_trained():
        raise UserError(f"weights={source}: that run has not finished training.")
    return run.best_checkpoint, f"run {run.id}"


def _download(url: str, target: Path) -> None:
    fetch(url, target, _OTHER_WAYS)
    # A sign-in page or half a file must not stay in the cache.
    try:
        if not zipfile.is_zipfile(target):
            safe_open(target, "numpy")
    except SafetensorError:
        raise UserError(f"{redact(url)} gave no checkpoint. {_OTHER_WAYS}") from None
