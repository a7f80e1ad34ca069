"""What the verbs print. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml
from tabulate import tabulate

from defect_lab.evaluation.figures import ACCURACIES
from defect_lab.evaluation.operating_point import OperatingPoint
from defect_lab.reporting.operating_point import point_sentences, point_table
from defect_lab.runs.folder import RunFolder
from defect_lab.runs.records import Evaluation
from defect_lab.studies.composition import Composer
from defect_lab.text import printable, redact

ACCURACY_TITLES = ("P", "R", "mAP50", "mAP50:95")


def show(composer: Composer, content: Mapping[str, Any], *paragraphs: str) -> None:
    """`content` for scripts, or `paragraphs` for people."""
    if composer.config.as_json:
        print(json.dumps(content, default=str))
    else:
        print(printable("\n\n".join(filter(None, paragraphs))))


def show_config(composer: Composer) -> None:
    values = composer.values(composer.first_job)
    print(redact(yaml.safe_dump(values, sort_keys=False, allow_unicode=True)), end="")


def text_table(headers: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return tabulate(list(lines), headers, disable_numparse=True, missingval="")


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def scores(run: RunFolder, evaluation: Evaluation) -> dict[str, Any]:
    parts = run.metrics(evaluation).items()
    return {"run": run.id, **{part: own.model_dump(exclude={"format"}) for part, own in parts}}


def score_table(run: RunFolder, evaluation: Evaluation) -> str:
    lines = (
        (part, own.images, *(percent(getattr(own, name)) for name in ACCURACIES))
        for part, own in run.metrics(evaluation).items()
    )
    return text_table((f"Run {run.id}", "Images", *ACCURACY_TITLES), lines)


def point_paragraphs(point: OperatingPoint) -> tuple[str, str]:
    return text_table(*point_table(point)), "\n".join(f"- {s}" for s in point_sentences(point))
