"""Finds each label's image. Paths in label files are hints: many come from another computer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from defect_lab.data.findings import Audit, Kind
from defect_lab.data.formats.label import Label
from defect_lab.data.image_facts import ImageFacts
from defect_lab.data.inventory import fold, folder_and_name, landmarks, part_of_folder, stem
from defect_lab.text import some_of


class Fit(NamedTuple):
    """How well an image suits a label. Earlier fields count first."""

    trust: int
    shared_folders: int
    unshared_folders: int
    hinted_folders: int
    same_extension: bool
    same_spelling: bool


class Pairs(NamedTuple):
    labels: dict[str, Label]
    """By image file."""
    explained: set[str]
    """Images without a usable label, of which a finding already tells."""


def pair(labels: Sequence[Label], images: Mapping[str, ImageFacts], audit: Audit) -> Pairs:
    index = ImageIndex(list(images))
    claims: dict[str, list[tuple[Fit, Label]]] = defaultdict(list)
    explained: set[str] = set()
    for label in labels:
        fit, matches = index.best(label.image_names, label.file, label.part)
        if fit is None:
            audit.add(Kind.LABEL_WITHOUT_IMAGE, _describe(label))
        elif len({images[image].digest for image in matches}) > 1:
            audit.add(Kind.AMBIGUOUS_LABEL, _describe(label), f"fits {some_of(matches)}")
            explained.update(matches)
        else:
            claims[matches[0]].append((fit, label))

    paired = {}
    for image, rivals in claims.items():
        best = max(fit for fit, _ in rivals)
        label, *equals = (label for fit, label in rivals if fit[:3] == best[:3])
        if any(sorted(other.boxes) != sorted(label.boxes) for other in equals):
            files = some_of(other.file for other in (label, *equals))
            audit.add(Kind.AMBIGUOUS_LABEL, image, f"labelled differently by {files}")
            explained.add(image)
            continue
        paired[image] = label
        for fit, loser in rivals:
            if fit[:3] < best[:3]:
                audit.add(Kind.LABEL_WITHOUT_IMAGE, _describe(loser))
        parts = {part_of_folder(folder_and_name(file)[0]) for file in (image, label.file)}
        if len(parts - {None}) == 2:
            audit.add(Kind.LABEL_IN_OTHER_PART, label.file, f"belongs to {image}")

    used = {(fold(stem(image)), images[image].digest): image for image in paired}
    for image, facts in images.items():
        original = used.get((fold(stem(image)), facts.digest))
        if original and facts.digest and image not in paired:
            audit.add(Kind.REPEATED_FILE, image, f"same as {original}")
            explained.add(image)
    return Pairs(paired, explained)


class ImageIndex:
    """Looks images up by name, and tells namesakes apart by their folders."""

    def __init__(self, images: Sequence[str]) -> None:
        self._by_stem = defaultdict(list)
        self._by_place = defaultdict(list)
        for image in images:
            key = fold(stem(image))
            self._by_stem[key].append(image)
            self._by_place[key, landmarks(folder_and_name(image)[0])].append(image)

    def best(
        self, names: Sequence[str], named_in: str = "", part: str | None = None
    ) -> tuple[Fit | None, list[str]]:
        """The images that best suit the first of `names` that any image has."""
        home = landmarks(folder_and_name(named_in)[0]) | landmarks(part or "")
        for distrust, path in enumerate(names):
            (folder, name), key = folder_and_name(path), fold(stem(path))
            hints = landmarks(folder)
            # The exact places go first, so that a name that recurs in every folder stays cheap.
            candidates = (
                self._by_place.get((key, home | hints))
                or self._by_place.get((key, home))
                or self._by_stem.get(key)
            )
            if candidates:
                fits = {image: _fit(image, name, home, hints, -distrust) for image in candidates}
                best = max(fits.values())
                return best, [image for image, fit in fits.items() if fit == best]
        return None, []


def _fit(image: str, name: str, home: frozenset[str], hints: frozenset[str], trust: int) -> Fit:
    folder, image_name = folder_and_name(image)
    place = landmarks(folder)
    return Fit(
        trust,
        len(place & home),
        -len(place - home - hints),
        len(place & hints),
        fold(image_name) == fold(name),
        stem(image_name) == stem(name),
    )


def _describe(label: Label) -> str:
    name = folder_and_name(label.image_names[0])[1]
    return label.file if stem(name) in label.file else f"{label.file} ({name})"
