"""Which rows of a table are compared, as weights on its rows."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

Kind = Literal["reference", "previous", "effect"]


class Row(NamedTuple):
    model: str
    components: frozenset[str]


class Contrast(NamedTuple):
    kind: Kind
    title: str
    weights: dict[str, float]
    """By row."""


def contrasts(rows: Mapping[str, Row], reference: str, labels: Mapping[str, str]) -> list[Contrast]:
    """`labels` holds every component, in the table's order."""
    found = [
        Contrast("reference", row, {row: 1, reference: -1}) for row in rows if row != reference
    ]
    if len({row.model for row in rows.values()}) > 1 or len(rows) < 3:
        return found
    sets = [row.components for row in rows.values()]
    if all(before < after for before, after in pairwise(sets)):
        for before, after in pairwise(rows):
            added = (
                labels[name]
                for name in labels
                if name in rows[after].components - rows[before].components
            )
            found.append(
                Contrast("previous", f"Adding {' + '.join(added)}", {after: 1, before: -1})
            )
    factors = [name for name in labels if not all(name in components for components in sets)]
    if len(set(sets)) == len(sets) == 2 ** len(factors):
        found += _factorial(rows, factors, labels)
    return found


def _factorial(
    rows: Mapping[str, Row], factors: list[str], labels: Mapping[str, str]
) -> Iterator[Contrast]:
    """An effect is on minus off, averaged over the other components.

    An interaction is how much more one component gives when the other is on.
    """
    for order in range(1, len(factors) + 1):
        for group in combinations(factors, order):
            weights = {
                title: math.prod(1 if name in row.components else -1 for name in group)
                / 2 ** (len(factors) - order)
                for title, row in rows.items()
            }
            yield Contrast("effect", " × ".join(labels[name] for name in group), weights)
