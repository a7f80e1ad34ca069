"""Writes a search's best trial as an ablation."""

from pathlib import Path

import yaml

from defect_lab.files import write_text
from defect_lab.studies.search.tuning import Search
from defect_lab.text import redact


def write_winner(search: Search, number: int) -> Path:
    """With every value spelled out, so that it needs none of the search's command line."""
    job = search.overrides(search.record.trials[number].parameters)
    config, values = search.composer.compose(job), search.composer.values(job)
    option = {
        "defaults": [
            {"override /model": config.choices["model"]},
            {"override /scale": config.choices["scale"]},
            {"override /component": list(config.components)},
        ],
        "row": f"Trial {number} of {search.name}",
        **{key: values[key] for key in ("model", "loss", "recipe", "suppression")},
        "weights": config.weights and redact(config.weights),
    }
    # The trial is in the name, so a longer search never changes what an earlier winner means.
    file = search.composer.workspace.experiments / "ablation" / f"{search.name}_trial_{number}.yaml"
    if not file.exists():
        text = yaml.safe_dump(option, sort_keys=False, allow_unicode=True)
        write_text(file, f"# @package _global_\n{text}")
    return file
