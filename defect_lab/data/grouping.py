"""Which images must stay on one side of a split."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from defect_lab.data.copies import similar_pairs
from defect_lab.data.dataset import Sample
from defect_lab.data.findings import Audit, Kind
from defect_lab.data.image_facts import ImageFacts
from defect_lab.data.inventory import stem
from defect_lab.data.settings import DataSettings

_ROBOFLOW_NAME = re.compile(r"(.+)\.rf\.[0-9a-zA-Z]{16,}")
# Scripts strip the dots from Roboflow's names. Elsewhere this shape is just a random name.
_RENAMED_ROBOFLOW_NAME = re.compile(r"(.+?)(?:[._]rf[._]|_)[0-9a-f]{32}")


def find_groups(
    samples: Sequence[Sample],
    facts: Mapping[str, ImageFacts],
    from_roboflow: bool,
    settings: DataSettings,
    audit: Audit,
) -> list[list[int]]:
    """Sample indices, grouped by picture and by `data.group_pattern`."""
    # Featureless images are left alone: they hold nothing that could leak.
    textured = {
        index: signature
        for index, sample in enumerate(samples)
        if (signature := facts[sample.file].signature)
    }
    links = _link_equal((index, samples[index].digest) for index in textured)
    if settings.copies == "similar":
        distinct = {signature: index for index, signature in textured.items()}
        indices = list(distinct.values())
        links += _link_equal(textured.items())
        links += [(indices[a], indices[b]) for a, b in similar_pairs(list(distinct))]
        links += _link_by_name(samples, _ROBOFLOW_NAME)
        if from_roboflow:
            links += _link_by_name(samples, _RENAMED_ROBOFLOW_NAME)
    for group in _connected(len(samples), links):
        if len(group) > 1:
            audit.add(Kind.COPIES, " = ".join(samples[index].file for index in group))

    if settings.group_pattern:
        pattern = re.compile(settings.group_pattern)
        links += _link_by_name(samples, pattern)
        for sample in samples:
            if not pattern.search(stem(sample.file)):
                audit.add(Kind.OUTSIDE_PATTERN, sample.file)
    return _connected(len(samples), links)


def _link_by_name(samples: Sequence[Sample], pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    matches = enumerate(pattern.search(stem(sample.file)) for sample in samples)
    return _link_equal((index, match.groups() or match[0]) for index, match in matches if match)


def _link_equal(keys: Iterable[tuple[int, Hashable]]) -> list[tuple[int, int]]:
    first: dict[Hashable, int] = {}
    return [(index, first[key]) for index, key in keys if first.setdefault(key, index) != index]


def _connected(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(range(count))
    for a, b in links:
        sets.merge(a, b)
    groups = defaultdict(list)
    for index in range(count):
        groups[sets[index]].append(index)
    return list(groups.values())
