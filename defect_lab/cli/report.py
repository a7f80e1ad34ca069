"""`defect-lab report`."""

import shlex

from defect_lab.cli.output import show, text_table
from defect_lab.reporting.notes import cautions
from defect_lab.reporting.recommendation import budget_finding
from defect_lab.reporting.study_report import write_report
from defect_lab.reporting.tables import ablation_table
from defect_lab.reporting.verdicts import findings
from defect_lab.runs.mirror_control import update_mirror
from defect_lab.studies.cells import expand
from defect_lab.studies.composition import Composer
from defect_lab.studies.display import say
from defect_lab.studies.namesakes import trained_otherwise
from defect_lab.studies.overrides import is_path, key_of
from defect_lab.text import redact


def run(composer: Composer) -> None:
    study, arguments = expand(composer), _portable_arguments(composer)
    commands = [f"defect-lab train -m {arguments}", f"defect-lab report {arguments}"]
    files, compared = write_report(study, commands, composer.config.retime)
    paragraphs = []
    for table, comparisons in compared:
        frame = ablation_table(table)
        measured = frame.loc[:, ~frame.columns.str.startswith("Published ")]
        paragraphs += [
            table.title,
            text_table(list(measured.columns), measured.to_numpy().tolist()),
        ]
        lines = *findings(table, comparisons), *budget_finding(table), *cautions(table)
        paragraphs.append("\n".join(f"- {line}" for line in lines))
    paragraphs += [*study.missing_data, trained_otherwise(study.cells)]
    show(composer, files, *paragraphs, f"Report: {files['page']}")
    update_mirror(composer.workspace, say)


def _portable_arguments(composer: Composer) -> str:
    """Reports are passed on, so they name no folder of this machine."""
    kept = [
        _portable(item)
        for item in composer.overrides
        if key_of(item) not in ("workspace", "json", "retime", "dry_run")
    ]
    return redact(shlex.join([*kept, *["--config-dir", "DIR"] * len(composer.config_dirs)]))


def _portable(override: str) -> str:
    key = key_of(override)
    if not is_path(key) or override.endswith("=null"):
        return override
    return f"{key}={'DIR' if 'root' in key else 'FILE'}"
