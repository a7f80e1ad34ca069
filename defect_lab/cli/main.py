"""`defect-lab VERB [Hydra arguments]`."""

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import NoReturn

from defect_lab.errors import UserError, explain
from defect_lab.text import printable

_VERBS = {
    "data": ("Audit a data set and save its split", "data=custom data.root=DIR"),
    "train": (
        "Train a run, a multirun or a study; the same command resumes it",
        "model=yolov9c 'component=[ema,cisba]' data=neu_det data.root=DIR scale=cpu seed=0",
        "-m ablation=v7,v7_sca_bi seed=0,1,2",
        "-m study=efc_ablation trainer=ddp",
    ),
    "status": ("Show each cell's state, epoch, score and time left", "", "study=efc_ablation"),
    "report": ("Write a study's tables; give it the arguments of `train`", "study=efc_ablation"),
    "evaluate": (
        "Score a run, and choose its thresholds",
        "run=ID",
        "run=ID component=soft_nms",
        "run=ID max_miss_rate=0.05",
    ),
    "export": (
        "Write a run as an ONNX bundle, then score and time that",
        "run=ID max_miss_rate=0.05 output=DIR",
        "run=ID int8=true",
    ),
    "predict": (
        "Find defects in an image, a folder or a video",
        "run=ID source=DIR",
        "bundle=DIR source=VIDEO output=DIR annotate=none",
    ),
    "profile": (
        "Count parameters and GFLOPs, and measure FPS; needs no images",
        "model=yolov7 'component=[fusion_faster]' scale=paper",
    ),
    "tune": ("Search recipe values and components with Optuna", "model=yolov7 search.trials=30"),
    "ui": ("Open the workspace's runs in MLflow", "port=5000"),
    "mirror": ("Rebuild MLflow's records from the run folders", ""),
}
_COMMON = """every verb takes:
  workspace=DIR    holds runs/, reports/, experiments/ and the MLflow database (default: .)
  json=true        prints one JSON object on standard output
  data=NAME        neu_det, gc10_det, generated or custom
  scale=NAME       paper, cpu or smoke
  key=value        any other setting; --cfg lists them all"""


class _Stopped(BaseException):
    """Unwinds like Ctrl-C, so that workers are stopped on the way."""


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` ignores SIGHUP, and means it.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    try:
        status = run(sys.argv[1:])
    except _Stopped as stop:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        status = 128 + stop.args[0]
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """One command, and its exit status."""
    options = _parse(arguments)
    try:
        from defect_lab.cli.output import show_config
        from defect_lab.studies.composition import Composer

        composer = Composer(options.overrides, options.config_dir)
        if options.cfg:
            show_config(composer)
        else:
            importlib.import_module(f"defect_lab.cli.{options.verb}").run(composer)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UserError, OSError, MemoryError) as error:
        print(f"Error: {printable(explain(error))}", file=sys.stderr)
        return 1
    return 0


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    layout = argparse.RawDescriptionHelpFormatter
    top = argparse.ArgumentParser(
        prog="defect-lab",
        usage="defect-lab VERB [key=value ...]",
        description="Ablation studies of surface-defect detectors, from images to tables.",
        epilog="verbs:\n" + "\n".join(f"  {verb:10}{about[0]}" for verb, about in _VERBS.items()),
        formatter_class=layout,
    )
    top.add_argument("verb", choices=_VERBS, metavar="VERB", help="each has its own --help")
    verb = top.parse_args(arguments[:1] or ["--help"]).verb
    summary, *examples = _VERBS[verb]
    shown = "\n".join(f"  defect-lab {verb} {example}".rstrip() for example in examples)
    parser = argparse.ArgumentParser(
        prog=f"defect-lab {verb}",
        description=f"{summary}.",
        epilog=f"examples:\n{shown}\n\n{_COMMON}",
        formatter_class=layout,
    )
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="Hydra's overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="optional: a,b always sweeps")
    parser.add_argument(
        "-c", "--cfg", nargs="?", const="job", choices=["job"], help="show the config"
    )
    parser.add_argument(
        "-cd", "--config-dir", type=_folder, action="append", default=[], help="more options"
    )
    options, unknown = parser.parse_known_intermixed_args(
        arguments[1:], argparse.Namespace(verb=verb)
    )
    if unknown:
        parser.error(f"{unknown[0]} is no option. Settings are key=value, as in recipe.epochs=3.")
    return options


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def _stop(number: int, frame: FrameType | None) -> None:
    raise _Stopped(number)
