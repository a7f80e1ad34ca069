"""From data settings to a `Dataset`: locate, read, pair, clean, group, split."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from defect_lab.data.archive import unpacked
from defect_lab.data.cleaning import clean_boxes, note_similar_classes
from defect_lab.data.dataset import Dataset, Part, Sample
from defect_lab.data.download import downloaded
from defect_lab.data.findings import Audit, Kind
from defect_lab.data.formats.label import Label, own_name
from defect_lab.data.formats.recognition import LabelSet, read_labels
from defect_lab.data.generated import generated
from defect_lab.data.given_split import listed_parts, shipped_parts
from defect_lab.data.grouping import find_groups
from defect_lab.data.image_facts import ImageFacts, inspect_images
from defect_lab.data.images import white_level
from defect_lab.data.inventory import fold, is_image, list_files, stem
from defect_lab.data.pairing import pair
from defect_lab.data.settings import DataSettings
from defect_lab.data.splitting import note_absent_classes, split
from defect_lab.errors import UserError
from defect_lab.files import digest_of


class _Contents(NamedTuple):
    files: list[str]
    label_set: LabelSet
    images: dict[str, ImageFacts]


def open_dataset(settings: DataSettings, cache: Path) -> Dataset:
    """Labels are read anew on every call; decoded images are remembered in `cache`.

    Damage is recorded, not raised: call `Dataset.require_usable` before training.
    """
    root = _locate(settings, cache)
    contents, audit = _read(root, settings, cache), Audit()
    anew = settings.resplit or settings.folds is not None
    split_file = None if anew else settings.split or settings.benchmark_split
    given = _listed(split_file, contents.images, settings, audit) if split_file else None
    labels = _usable_labels(contents, given, settings, audit)
    samples = _samples(labels, contents.images, settings, audit)
    if settings.digest and _content_digest(samples) != settings.digest:
        audit.add(Kind.DIFFERS_FROM_PUBLISHED, f"{len(samples):,} images are used")
    if given is None:
        given = {} if anew else shipped_parts(root, contents.files, labels)

    from_roboflow = any(file.endswith("README.roboflow.txt") for file in contents.files)
    groups = find_groups(samples, contents.images, from_roboflow, settings, audit)
    parts = split([[samples[index] for index in group] for group in groups], given, settings, audit)
    samples = [sample._replace(part=parts[sample.file]) for sample in samples]
    classes = _classes(samples, contents.label_set.labels, settings, audit)
    note_absent_classes(samples, classes, audit)
    used = {sample.file for sample in samples}
    return Dataset(
        title=settings.display_name,
        root=root,
        format=contents.label_set.format,
        classes=classes,
        samples=tuple(samples),
        split_origin=_split_origin(split_file, bool(given), settings),
        white_level=white_level(max((contents.images[file].peak for file in used), default=0)),
        images_read=len(contents.images),
        boxes_read=sum(len(label.boxes) + label.crowds for label in contents.label_set.labels),
        damaged_share=len(audit.damaged) / max(len(used | audit.damaged), 1),
        findings=audit.findings(),
    )


def content_digest(root: Path, settings: DataSettings) -> str:
    """The digest of a folder's images and boxes, whatever its layout and split."""
    with tempfile.TemporaryDirectory() as cache:
        contents, audit = _read(root, settings, Path(cache)), Audit()
    labels = _usable_labels(contents, None, settings, audit)
    return _content_digest(_samples(labels, contents.images, settings, audit))


def _content_digest(samples: Iterable[Sample]) -> str:
    return digest_of([(stem(sample.file), sample.digest, sample.boxes) for sample in samples])


def _locate(settings: DataSettings, cache: Path) -> Path:
    root = settings.root
    if settings.generate:
        return generated(settings.generate, cache)
    if root is None and settings.download and settings.digest:
        return downloaded(
            settings.download, settings.digest, cache, lambda copy: content_digest(copy, settings)
        )
    if root is None:
        source = f" {settings.where_to_get}" if settings.where_to_get else ""
        raise UserError(f"data={settings.name} needs data.root=DIR, a folder or a zip.{source}")
    if not root.exists():
        raise UserError(f"data.root: {root} does not exist.")
    if root in cache.parents:
        raise UserError(
            f"The workspace lies inside data.root ({root}), which is never written to. "
            "Pass workspace=DIR with a folder outside it."
        )
    return root if root.is_dir() else unpacked(root, cache)


def _read(root: Path, settings: DataSettings, cache: Path) -> _Contents:
    files = list_files(root)
    images = [file for file in files if is_image(file)]
    if not images:
        raise UserError(
            f"{root} holds no JPEG, PNG, BMP, TIFF or WebP images. Pass the folder above both the "
            "images and their labels as data.root."
        )
    return _Contents(files, read_labels(root, files, settings), inspect_images(root, images, cache))


def _listed(
    split_file: Path, images: Mapping[str, ImageFacts], settings: DataSettings, audit: Audit
) -> dict[str, Part]:
    parts, missing = listed_parts(split_file, images)
    if not parts:
        hint = "" if settings.split else f" If it is not {settings.title}, pass data=custom."
        raise UserError(f"{split_file.name} names none of the images in data.root.{hint}")
    # A partial copy of a published set is not damaged. Its digest marks it in every report.
    for name in missing if settings.split else ():
        audit.add(Kind.LISTED_IMAGE_MISSING, name)
    return parts


def _usable_labels(
    contents: _Contents, listed: Mapping[str, Part] | None, settings: DataSettings, audit: Audit
) -> dict[str, Label | None]:
    """By image, with None for an image that is taken as defect-free without a label."""
    _, (label_format, all_labels, problems), images = contents
    paired, explained = pair(all_labels, images, audit)
    for file, problem in problems.items():
        audit.add(Kind.UNREADABLE_LABEL, file, problem)
    with_broken_label = {fold(stem(own_name(file))) for file in problems}
    # An unreadable file for many images may hold the boxes of any image that seems to lack them.
    trust_absence = not (problems and label_format in ("coco", "cvat"))
    labels: dict[str, Label | None] = {}
    for image, facts in images.items():
        if listed is not None and image not in listed:
            audit.add(Kind.NOT_IN_SPLIT_FILE, image)
        elif facts.problem:
            audit.add(Kind.UNREADABLE_IMAGE, image, facts.problem)
        elif image in paired:
            labels[image] = paired[image]
        elif image in explained or fold(stem(image)) in with_broken_label:
            continue
        elif settings.unlabelled == "defect_free" and trust_absence:
            audit.add(Kind.TAKEN_AS_DEFECT_FREE, image)
            labels[image] = None
        else:
            audit.add(Kind.IMAGE_WITHOUT_LABEL, image)
    return labels


def _samples(
    labels: Mapping[str, Label | None],
    images: Mapping[str, ImageFacts],
    settings: DataSettings,
    audit: Audit,
) -> list[Sample]:
    """Ordered by name and content, so that the folder layout has no effect on training."""
    samples = []
    for image, label in labels.items():
        facts = images[image]
        boxes = clean_boxes(image, label, facts, settings, audit) if label else ()
        if boxes is not None:
            samples.append(Sample(image, facts.digest, facts.size, boxes))
    return sorted(samples, key=lambda sample: (fold(stem(sample.file)), sample.digest))


def _classes(
    samples: Sequence[Sample], labels: Sequence[Label], settings: DataSettings, audit: Audit
) -> tuple[str, ...]:
    examples = {box.label: sample.file for sample in samples for box in sample.boxes}
    note_similar_classes(examples, audit)
    if settings.classes is not None:
        return settings.classes
    declared = {name: label.file for label in labels for name in label.declared_classes}
    for name, file in declared.items():
        if settings.rename.get(name, name) not in examples:
            audit.add(Kind.UNUSED_CLASS, file, name)
    return tuple(sorted(examples))


def _split_origin(split_file: Path | None, given: bool, settings: DataSettings) -> str:
    if split_file:
        return f"from {split_file.name}"
    if given:
        return "as it came with the data"
    grouped = ", by group" if settings.group_pattern else ""
    folds = f", in {settings.folds} folds" if settings.folds else ""
    return f"stratified with seed {settings.split_seed}{grouped}{folds}"
