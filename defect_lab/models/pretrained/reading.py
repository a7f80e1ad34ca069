"""Reads the tensors of a checkpoint, and runs none of its code.

Released YOLO files pickle whole modules. Every name in such a pickle is resolved here, and all but
the few that rebuild tensors become inert records.
"""

import pickle
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from defect_lab.errors import UserError

_STORAGES = {
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
}
_MOST_BYTES = 16 * 2**30
_MALFORMED = (
    *(zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, RuntimeError),
    *(AttributeError, LookupError, TypeError, ValueError, SafetensorError),
)


class _Inert:
    """Stands for any class or function, and only keeps the state that it is given."""

    state: Any = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def extend(self, items: Any) -> None:
        pass


def _tensor(
    storage: Tensor, offset: int, shape: Sequence[int], steps: Sequence[int], *_: Any
) -> Tensor:
    """Torch refuses a view that reaches outside its storage."""
    return torch.as_strided(storage, shape, steps, offset)


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile) -> None:
        (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        super().__init__(archive.open(name))
        self._archive, self._folder = archive, name.removesuffix(".pkl")
        self._storages: dict[str, Tensor] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module == "torch._utils" and name == "_rebuild_tensor_v2":
            return lambda *arguments: _tensor(*arguments)
        if module == "torch._utils" and name.startswith("_rebuild_parameter"):
            return lambda tensor, *_: tensor
        return _STORAGES.get(name, _Inert) if module == "torch" else _Inert

    def persistent_load(self, identifier: Any) -> Tensor:
        _, dtype, key, *_ = identifier
        if key not in self._storages:
            data = bytearray(self._archive.read(f"{self._folder}/{key}"))
            dtype = dtype if isinstance(dtype, torch.dtype) else torch.uint8
            self._storages[key] = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0)
        return self._storages[key]


def read_tensors(path: Path, name: str) -> dict[str, Tensor]:
    """By key. The averaged weights, if the file has them. `name` is for messages."""
    try:
        tensors = _read_zip(path, name) if zipfile.is_zipfile(path) else load_file(path)
    except _MALFORMED:
        tensors = {}
    if not tensors:
        raise UserError(
            f"{name} is no checkpoint in torch's zip format or safetensors, or is cut off."
        )
    return tensors


def _read_zip(path: Path, name: str) -> dict[str, Tensor]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise UserError(f"{name} unpacks to more than {_MOST_BYTES // 2**30} GiB.")
        content = _Unpickler(archive).load()
    if isinstance(content, dict):
        inner = (content.get(key) for key in ("ema", "model", "weights"))
        content = next((value for value in inner if isinstance(value, _Inert | dict)), content)
    return dict(_walk(content, ""))


def _walk(node: Any, prefix: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(node, Tensor):
        yield prefix.removesuffix("."), node
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _walk(child, f"{prefix}{key}.")
    elif isinstance(node, _Inert) and isinstance(node.state, dict):
        for kind in ("_parameters", "_buffers", "_modules"):
            yield from _walk(node.state.get(kind), prefix)
