"""`defect-lab predict`."""

import itertools
import time
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from defect_lab.cli.arguments import refuse, refuse_sweeps, require_unused
from defect_lab.cli.output import show, text_table
from defect_lab.deploy import Predictor, open_bundle
from defect_lab.deploy.frames import Source
from defect_lab.deploy.inspection import Status, inspect_all
from defect_lab.deploy.result_files import Tally, write_results
from defect_lab.errors import UserError
from defect_lab.studies.composition import Composer
from defect_lab.text import count_of, some_of

_FIXED_AT_EXPORT = ("max_miss_rate", "confidence", "suppression", "component", "recipe", "int8")


def run(composer: Composer) -> None:
    refuse_sweeps(composer)
    refuse(composer, ("model", "weights"), "Name what predicts as run=ID or bundle=FOLDER.")
    config = composer.config
    if config.source is None or bool(config.run) == bool(config.bundle):
        raise UserError("Give source=IMAGE, FOLDER or VIDEO, and either run=ID or bundle=FOLDER.")
    output = config.output and require_unused(config.output)
    source = Source(config.source, leave_out=composer.workspace.predictions)
    predictor = _from_bundle(composer, config.bundle) if config.bundle else _from_run(composer)
    output = output or _new_folder(composer.workspace.predictions, config.source.resolve().stem)

    start = time.perf_counter()
    images = inspect_all(predictor, source, config.annotate, output / "annotated")
    heading = {"run": predictor.model.run, "thresholds": predictor.thresholds}
    progress = tqdm(images, "Predicting", source.count, False, delay=1, disable=None)
    tally, seconds = write_results(output, heading, progress), time.perf_counter() - start

    counts = {status: tally.images[status] for status in get_args(Status)}
    defects = {name: tally.defects[name] for name in predictor.thresholds}
    others = source.passed_over
    show(
        composer,
        {**heading, "images": tally.images.total(), **counts, "defects": defects}
        | {"passed_over": others, "seconds": seconds, "output": output},
        "{} in {:.1f} s: {defective:,} defective, {defect_free:,} defect-free, {unreadable:,} "
        "unreadable.".format(count_of(tally.images.total(), "image"), seconds, **counts),
        text_table(
            ("Class", "Threshold", "Defects"),
            ((name, f"{value:.3f}", defects[name]) for name, value in predictor.thresholds.items()),
        ),
        f"Passed over {count_of(others.total(), 'other file')}: {some_of(others)}." * bool(others),
        f"Results: {output}",
    )
    _require_all_read(tally)


def _from_bundle(composer: Composer, folder: Path) -> Predictor:
    config = composer.config
    refuse(composer, _FIXED_AT_EXPORT, "A bundle is fixed when it is exported.")
    threads = None if config.trainer.threads == "auto" else config.trainer.threads
    return open_bundle(
        folder,
        runtime=config.runtime,
        threshold=config.threshold,
        white_level=config.white_level,
        threads=threads,
    )


def _from_run(composer: Composer) -> Predictor:
    # Only now, so that predicting with a bundle never imports torch.
    from defect_lab.deploy.trained import TrainedRun
    from defect_lab.studies.reevaluation import evaluate_run, named_run

    refuse(composer, ("int8", "runtime", "recipe"), "A run predicts in torch, as it was trained.")
    config, folder = composer.config, named_run(composer)
    trained = TrainedRun(folder, evaluate_run(composer, folder))
    engine = trained.engine(config.trainer.accelerator)
    return Predictor(trained.model(config.goal), engine, config.threshold, config.white_level)


def _new_folder(parent: Path, name: str) -> Path:
    """Making it claims it, even against another command that starts at the same time."""
    folder, numbers = parent / name, itertools.count(2)
    while True:
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            folder = parent / f"{name}-{next(numbers)}"
        else:
            return folder


def _require_all_read(tally: Tally) -> None:
    if count := tally.images["unreadable"]:
        raise UserError(
            f"{count_of(count, 'image')} could not be read, and so went uninspected. "
            "images.csv lists all."
            + "".join(f"\n  {image.file}: {image.problem}" for image in tally.first_unreadable)
        )
