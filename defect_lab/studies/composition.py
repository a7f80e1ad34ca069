"""Has Hydra compose configs from the command line's overrides."""

import copy
import difflib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, OmegaConfBaseException

from defect_lab.errors import UserError
from defect_lab.nested import flatten
from defect_lab.runs.workspace import Workspace
from defect_lab.studies.config import Config
from defect_lab.studies.options import SHIPPED, OptionFiles, option_folders
from defect_lab.studies.overrides import YAML_KEYS, as_override, combinations, key_of, parse

_DESCRIPTIVE_KEYS = ("components", "defaults", "labels", "notes")


class ComponentClash(UserError):
    """Two components set one key, of which Hydra would silently keep the last."""


class Composer:
    """One command's overrides, and the options that they choose from."""

    def __init__(self, arguments: Sequence[str], config_dirs: Sequence[Path] = ()) -> None:
        self.overrides = [as_override(argument) for argument in arguments]
        self.config_dirs = list(config_dirs)
        self.workspace = _workspace(self.overrides)
        own = [self.workspace.experiments, *self.config_dirs]
        self.loader = _loader(option_folders(own))
        # Users' blocks lie beside their options. Last, so that none can hide an installed module.
        places = (str(place.resolve()) for place in (*own, self.workspace.root, Path()))
        sys.path += [place for place in dict.fromkeys(places) if place not in sys.path]
        self._groups = set(self.loader.list_groups(""))
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    @cached_property
    def first_job(self) -> list[str]:
        return combinations(self.overrides)[0]

    @cached_property
    def config(self) -> Config:
        """Of the first job, without a study's axes. Good for what all jobs share."""
        return self.compose(self.first_job)

    def options(self, group: str) -> list[str]:
        return self.loader.get_group_options(group)

    def with_hydra_node(self, overrides: Sequence[str]) -> DictConfig:
        """Without the plain values, which `values` sets. Shared between calls: do not change it."""
        structure = tuple(override for override in overrides if not self._is_value(override))
        if structure not in self._composed:
            with self._explained():
                config = self.loader.load_configuration("config", list(structure), RunMode.RUN)
            self._refuse_clashes(list(config.components))
            self._composed[structure] = config
        return self._composed[structure]

    def values(self, overrides: Sequence[str]) -> dict[str, Any]:
        """The resolved config. Composing is slow, so jobs that differ in values alone share it."""
        composed = self.with_hydra_node(overrides)
        config = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
        OmegaConf.set_struct(config, True)
        with self._explained():
            for override in filter(self._is_value, overrides):
                _set(config, override)
            resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        return dict(resolved)

    def compose(self, overrides: Sequence[str]) -> Config:
        choices = self.with_hydra_node(overrides).hydra.runtime.choices
        return Config.of(self.values(overrides), choices)

    def _is_value(self, override: str) -> bool:
        key = key_of(override)
        is_structure = key.partition("@")[0] in self._groups or key.startswith(("hydra.", "hydra/"))
        return override.startswith(key) and not is_structure

    def _refuse_clashes(self, components: Sequence[str]) -> None:
        owners: dict[str, str] = {}
        for name in components:
            loaded = self.loader.repository.load_config(f"component/{name}")
            content: Any = OmegaConf.to_container(loaded.config) if loaded else {}
            keys = [f"model.{slot}" for slot in content.pop("model", None) or ()]
            keys += flatten({k: v for k, v in content.items() if k not in _DESCRIPTIVE_KEYS})
            if not keys:
                raise UserError(
                    f"The component {name} changes nothing. Fill a slot under `model:`."
                )
            for key in keys:
                if owners.setdefault(key, name) != name:
                    raise ComponentClash(
                        f"The components {owners[key]} and {name} both set {key}. Leave one out, "
                        "or give one another slot."
                    )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except MissingConfigException as error:
            group, _, name = (error.missing_cfg_file or "").rpartition("/")
            if not self.options(group):
                group, _, name = (error.missing_cfg_file or "").partition("/")
            hint = f"Your own go in {self.workspace.experiments / group}, as NAME.yaml (not .yml)"
            hint += f", and are named as {group}=NAME."
            if group == "hydra/launcher":
                hint = "Slurm needs the `slurm` extra: pip install '.[slurm]'."
            known = ", ".join(self.options(group))
            raise UserError(f"There is no {group} `{name}`. Known: {known}. {hint}") from None
        except (HydraException, OmegaConfBaseException, ValueError) as error:
            cause = " ".join((str(error) or str(error.__cause__)).split())
            raise UserError(f"The config cannot be composed: {cause}") from None


def _set(config: DictConfig, override: str) -> None:
    key, value = key_of(override), parse(override).value()
    try:
        if key in YAML_KEYS and isinstance(value, str):
            OmegaConf.update(config, key, yaml.load(value, yaml.BaseLoader), force_add=True)
        else:
            OmegaConf.update(config, key, copy.deepcopy(value))
    except yaml.YAMLError:
        raise UserError(f"Write {key} as [a, b] or {{old: new}}, not as {value}.") from None
    except ConfigAttributeError, ConfigKeyError:
        known: Any = OmegaConf.to_container(config)
        endings = sorted((name for name in flatten(known) if name.endswith(f".{key}")), key=len)
        close = endings or difflib.get_close_matches(
            key, [*(name for name in flatten(known) if "._" not in name), "ablation", "component"]
        )
        hint = f"Did you mean {close[0]}? " if close else ""
        raise UserError(f"There is no setting {key}. {hint}To add one, write +{key}=….") from None


def _workspace(overrides: Sequence[str]) -> Workspace:
    """Known before composing, since it holds options."""
    given = [parse(override).value() for override in overrides if key_of(override) == "workspace"]
    text = OmegaConf.create({"path": given[-1] if given else "."}).path
    root = Path(str(text or ".")).expanduser().resolve()
    if root.exists() and not root.is_dir():
        raise UserError(f"workspace: {root} is a file, not a folder.")
    return Workspace(root)


def _loader(folders: Sequence[Path]) -> ConfigLoaderImpl:
    """What `hydra.main` sets up, which would also take over the arguments, logging and exit."""
    version.setbase("1.3")
    setup_globals()
    JobRuntime().set("name", "defect-lab")
    OmegaConf.register_new_resolver("shipped", _shipped_file, replace=True)
    search_path = create_config_search_path(None)
    SourcesRegistry.instance().register(OptionFiles)
    for folder in folders:
        place = f"{OptionFiles.scheme()}://{folder}"
        search_path.prepend("defect-lab", place, SearchPathQuery(provider="schema"))
    return ConfigLoaderImpl(search_path)


def _shipped_file(name: str) -> str:
    return str(SHIPPED / "conf" / name)
