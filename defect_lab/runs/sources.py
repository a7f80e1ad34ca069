"""The source of users' blocks: found without importing it, and frozen into their runs."""

import ast
import hashlib
import importlib.abc
import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from defect_lab.errors import UserError
from defect_lab.files import digest_of

# What these compute is covered by the training revision.
_FOUNDATIONS = sys.stdlib_module_names | {"defect_lab", "torch", "numpy"}
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def targets_in(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        if "_target_" in config:
            yield str(config["_target_"])
        config = list(config.values())
    for value in config if isinstance(config, list) else ():
        yield from targets_in(value)


@cache
def find_sources(targets: frozenset[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The text of the local modules that `targets` reach, and a digest per installed package.

    Installed packages count only where a target names them, not where a block imports them.
    """
    texts: dict[str, str] = {}
    packages: dict[str, str] = {}
    waiting: list[str] = []
    for target in targets:
        top = target.partition(".")[0]
        if top in _FOUNDATIONS:
            continue
        if (spec := _locate(top)) is None:
            raise UserError(
                f"_target_: {target} cannot be imported. Write it as FILE.Class, with FILE.py in "
                "the workspace or in its experiments folder, or install its package."
            )
        if _is_installed(spec):
            packages[top] = _package_digest(spec)
        else:
            waiting += _with_parents(target)
    seen = set()
    while waiting:
        name = waiting.pop()
        if name in seen or name.partition(".")[0] in _FOUNDATIONS:
            continue
        seen.add(name)
        if (spec := _locate(name)) and not _is_installed(spec) and _is_python(spec):
            texts[_file_name(name, spec.submodule_search_locations is not None)] = text = _text(
                spec
            )
            waiting += [parent for name in _imports(text, spec) for parent in _with_parents(name)]
    return texts, packages


def use_frozen_sources(texts: Mapping[str, str]) -> None:
    """From now on these modules are imported from `texts`, whatever has become of their files."""
    sys.meta_path.insert(0, _FrozenSources(texts))


def users_line(error: BaseException) -> str | None:
    """The last line of frozen source that `error` passed through."""
    lines = [
        f"{spec.loader_state}, line {number}"
        for frame, number in traceback.walk_tb(error.__traceback__)
        if (spec := frame.f_globals.get("__spec__")) and isinstance(spec.loader, _FrozenSources)
    ]
    return lines[-1] if lines else None


class _FrozenSources(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for is_package in (False, True):
            if (file := _file_name(name, is_package)) in self.texts:
                spec = ModuleSpec(name, self, origin=file, loader_state=file, is_package=is_package)
                # The live location lets a block find the data files beside it.
                if live := PathFinder.find_spec(name, path):
                    spec.origin, spec.has_location = live.origin or file, True
                    if is_package:
                        spec.submodule_search_locations = list(
                            live.submodule_search_locations or ()
                        )
                return spec
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        text = self.texts[module.__spec__.loader_state]
        exec(compile(text, str(module.__spec__.origin), "exec"), module.__dict__)


def _locate(name: str) -> ModuleSpec | None:
    parent, _, child = name.rpartition(".")
    if not parent:
        return importlib.util.find_spec(name) if name.isidentifier() else None
    package = _locate(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    # By its last name alone, because a dotted name makes the finder ask for the imported parent.
    found = PathFinder.find_spec(child, list(package.submodule_search_locations))
    if found is None:
        return None
    spec = ModuleSpec(name, None, origin=found.origin)
    if found.submodule_search_locations is not None:
        spec.submodule_search_locations = list(found.submodule_search_locations)
    return spec


def _places(spec: ModuleSpec) -> list[Path]:
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _is_installed(spec: ModuleSpec) -> bool:
    return any(_INSTALL_FOLDERS & set(place.parts) for place in _places(spec))


def _is_python(spec: ModuleSpec) -> bool:
    """A folder without `__init__.py` has no origin."""
    return spec.origin is None or spec.origin.endswith(".py")


def _text(spec: ModuleSpec) -> str:
    try:
        return importlib.util.decode_source(Path(spec.origin).read_bytes()) if spec.origin else ""
    except SyntaxError, UnicodeDecodeError:
        raise UserError(f"{spec.origin} is not UTF-8 text. Save it as UTF-8.") from None


def _imports(text: str, spec: ModuleSpec) -> Iterator[str]:
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise UserError(f"{spec.origin}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = spec.name.split(".") + ["__init__"] * (spec.parent == spec.name)
            module = [*base[: -node.level], *filter(None, [node.module])]
            yield from (".".join([*module, alias.name]) for alias in node.names)


def _with_parents(name: str) -> Iterable[str]:
    parts = name.split(".")
    return (".".join(parts[:length]) for length in range(1, len(parts) + 1))


def _file_name(module: str, is_package: bool) -> str:
    return module.replace(".", "/") + ("/__init__.py" if is_package else ".py")


def _package_digest(spec: ModuleSpec) -> str:
    files = (
        file
        for place in _places(spec)
        for file in (place.rglob("*.py") if place.is_dir() else [place])
    )
    return digest_of(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files))
