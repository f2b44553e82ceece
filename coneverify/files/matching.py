"""Matching the labels of two files, which different programs may have written."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence

from coneverify.errors import InputError

_NUMBERED = re.compile(r"(?:v|x|var|column ?|\[,?)?([0-9]{1,9})(?:,?\])?", re.I)


def key(label: Hashable) -> str:
    """A label without its case, and without what R and spreadsheets do to names."""
    text = re.sub(r"(?<=\d)\.0$", "", str(label).strip().casefold())
    return re.sub(r"\W", ".", re.sub(r"^x(?=\d)", "", text))


def positions(labels: Sequence[Hashable]) -> list[int] | None:
    """Where labels only count (0…n−1, 1…n, V1…Vn, in any order), their places from zero."""
    numbers = [int(match[1]) for name in labels if (match := _NUMBERED.fullmatch(str(name)))]
    first = min(numbers, default=0)
    if first > 1 or sorted(numbers) != list(range(first, first + len(labels))):
        return None
    return [number - first for number in numbers]


def is_default(labels: Sequence[Hashable] | None) -> bool:
    """Whether labels say nothing: there are none, or they count upwards."""
    return labels is None or positions(labels) == list(range(len(labels)))


def has_names(labels: Sequence[Hashable] | None) -> bool:
    """Whether there are labels, and they do more than count."""
    return labels is not None and positions(labels) is None


def check_distinct(labels: Sequence[Hashable] | None, name: str) -> None:
    for label, count in Counter(labels or ()).items():
        if count > 1:
            raise InputError(f"{name}: the label {label!r} occurs {count} times")


def order(
    labels: Sequence[Hashable] | None, wanted: Sequence[Hashable] | None, name: str, other: str
) -> list[int] | None:
    """The indices that put `labels`, those of `name`, in the order `wanted` by `other`.

    Both have the same length. None means that they go by position, because one side has no real labels.
    """
    if labels is None:
        return None
    if wanted is not None:
        for spelling in (str, key):
            places = {spelling(label): place for place, label in enumerate(labels)}
            spelled = list(map(spelling, wanted))
            if len(places) == len(labels) and set(spelled) == places.keys():
                return [places[label] for label in spelled]
    mine, theirs = positions(labels), positions(wanted or ())
    if mine and theirs:
        found = {position: place for place, position in enumerate(mine)}
        return [found[position] for position in theirs]
    if is_default(labels) or (is_default(wanted) and mine is None):
        return None
    if wanted is None:
        raise InputError(
            f"{name} is numbered out of order, but {other} has no labels to match; "
            f"sort {name}, or label {other}"
        )
    known, needed = set(map(key, labels)), set(map(key, wanted))
    missing = [label for label in wanted if key(label) not in known] or wanted
    extra = [label for label in labels if key(label) not in needed] or labels
    raise InputError(
        f"the labels differ: {extra[0]!r} is only in {name}, and {missing[0]!r} only in {other}"
    )
