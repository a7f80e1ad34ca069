"""`defect-lab data`."""

from defect_lab.cli.output import show, text_table
from defect_lab.data.dataset import PARTS, box_counts, describe
from defect_lab.data.loading import open_dataset
from defect_lab.errors import UserError
from defect_lab.reporting.audit_page import write_audit
from defect_lab.studies.composition import Composer
from defect_lab.studies.overrides import combinations


def run(composer: Composer) -> None:
    if len(combinations(composer.overrides)) > 1:
        raise UserError("`data` audits one data set at a time. Give each setting one value.")
    settings = composer.config.data
    dataset = open_dataset(settings, composer.workspace.cache)
    page = write_audit(dataset, composer.workspace.reports)
    totals, by_part = (
        box_counts(dataset.samples),
        [box_counts(dataset.part(part)) for part in PARTS],
    )
    images = dataset.summary.images
    lines = [
        (name, totals[name], *(counts[name] for counts in by_part)) for name in dataset.classes
    ]
    show(
        composer,
        {
            "images": dataset.images_read,
            "boxes": dataset.boxes_read,
            "format": dataset.format,
            "classes": {name: totals[name] for name in dataset.classes},
            "splits": images,
            "findings": [finding.model_dump() for finding in dataset.findings],
            "page": page,
            "split_file": page.with_name("split.csv"),
        },
        f"{dataset.title}: read {dataset.images_read:,} images and {dataset.boxes_read:,} boxes in "
        f"the {dataset.format} format. The split is {dataset.split_origin}.",
        text_table(
            ("Boxes in use", "all", *PARTS),
            [*lines, ("(images)", len(dataset.samples), *images.values())],
        ),
        "\n".join(f"- {describe(finding)}" for finding in dataset.findings),
        f"Audit: {page}",
    )
    dataset.require_usable(settings.most_damage)
