"""Deals groups of images into parts, so that every part gets its share of every class."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from defect_lab.data.dataset import Sample
from defect_lab.seeds import derive_seed

_DEFECT_FREE = ""


def deal(groups: Sequence[Sequence[Sample]], shares: Sequence[float], seed: int) -> list[int]:
    """Each group's index into `shares`. Earlier parts are served first when groups are few.

    The order comes from a hash of the seed and the images' bytes. So it depends on no library's
    generator and on no file name, and is the same on every machine.
    """
    contents = [
        Counter(
            name
            for sample in group
            for name in {box.label for box in sample.boxes} or {_DEFECT_FREE}
        )
        for group in groups
    ]
    keys = [derive_seed(seed, min(sample.digest for sample in group)) for group in groups]
    holders = defaultdict(list)
    for index in sorted(range(len(groups)), key=keys.__getitem__):
        for name in contents[index]:
            holders[name].append(index)

    held: list[Counter[str]] = [Counter() for _ in shares]
    dealt: dict[int, int] = {}
    # Rare classes go first, while their few groups are still free.
    for name in sorted(holders, key=lambda name: (len(holders[name]), name)):
        free = [index for index in holders[name] if index not in dealt]
        # A group too large for the smallest part must be placed before the others fill up.
        room = sum(contents[index][name] for index in holders[name]) * min(shares) / sum(shares)
        free.sort(key=lambda index: -contents[index][name] * (contents[index][name] > room / 2))
        for index in free:
            dealt[index] = _neediest([part[name] for part in held], contents[index][name], shares)
            held[dealt[index]] += contents[index]

    for part in range(1, len(shares)):
        spare = [i for i in dealt if dealt[i] == 0 and set(contents[i]) != {_DEFECT_FREE}]
        if not set(held[part]) - {_DEFECT_FREE} and len(spare) > 1:
            dealt[min(spare, key=lambda index: (len(groups[index]), keys[index]))] = part
    return [dealt[index] for index in range(len(groups))]


def _neediest(held: Sequence[int], incoming: int, shares: Sequence[float]) -> int:
    """The first part that lacks the class, or else the one furthest below its share."""
    if 0 in held:
        return held.index(0)
    return min(range(len(held)), key=lambda part: (held[part] + incoming / 2) / shares[part])
