"""The files that Hydra composes: the packaged ones, and the user's own."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from defect_lab.errors import UserError

_PACKAGE = Path(__file__).parents[1]
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
"""Holds `conf/` and `experiments/`: inside an installed package, or beside a checkout's."""

_GLOBAL_GROUPS = ("ablation", "component", "model", "scale", "study")


class OptionFiles(FileConfigSource):
    """Reads options as editors save them, and has each component enter itself in `components`."""

    @staticmethod
    def scheme() -> str:
        return "options"

    def load_config(self, config_path: str) -> ConfigResult:
        name = self._normalize_file_name(config_path)
        file, (group, _, option) = Path(self.path, name), name.removesuffix(".yaml").partition("/")
        text, config = _read(file)
        header = self._get_header_dict(text)
        if group in _GLOBAL_GROUPS:
            header["package"] = header["package"] or "_global_"
        if group == "component":
            config.components = {option: True}
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)


def _read(file: Path) -> tuple[str, DictConfig]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        if isinstance(yaml.load(text, yaml.CBaseLoader) or {}, dict):
            return text, DictConfig(OmegaConf.create(text))
        cause = "it must hold keys with values"
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text"
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else str(error)
    raise UserError(f"{file} is not a valid option ({' '.join(cause.split())}).")


def option_folders(own: Sequence[Path]) -> list[Path]:
    """In Hydra's order of search. Refuses a file that an earlier one would silently hide."""
    wanted = (folder.resolve() for folder in (SHIPPED / "conf", SHIPPED / "experiments", *own))
    folders = [folder for folder in dict.fromkeys(wanted) if folder.is_dir()]
    first: dict[Path, Path] = {}
    for folder in folders:
        for file in folder.glob("*/*.yaml"):
            earlier = first.setdefault(file.relative_to(folder), file)
            if earlier != file and earlier.read_bytes() != file.read_bytes():
                raise UserError(f"{file} has the same name as {earlier}. Rename yours.")
    return folders
