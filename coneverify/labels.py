"""Coordinates with names, matched by name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from coneverify.arrays import Indices
from coneverify.errors import InputError

Labels: TypeAlias = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class Labelled:
    """A vector, or a square matrix, with a name for each coordinate."""

    values: Any
    labels: Sequence[Hashable] | None


def align(labels: Sequence[Hashable], wanted: Sequence[Hashable], name: str) -> Indices:
    """The positions in `labels` of each of `wanted`. Labels are compared as text."""
    have, want = [str(label) for label in labels], [str(label) for label in wanted]
    if have == want:
        return np.arange(len(have))
    for names in (have, want):
        if repeated := [label for label, count in Counter(names).items() if count > 1]:
            raise InputError(f"{name} cannot be matched by label: {repeated[0]!r} occurs twice")
    missing, extra = sorted(set(want) - set(have)), sorted(set(have) - set(want))
    if missing or extra:
        faults = [
            f"{word} {some[:5]}" for word, some in (("lacks", missing), ("has extra", extra)) if some
        ]
        raise InputError(f"the labels do not match: {name} {' and '.join(faults)}")
    place = {label: position for position, label in enumerate(have)}
    return np.array([place[label] for label in want], dtype=np.intp)


def split_labels(data: Any, name: str) -> tuple[Any, Labels | None]:
    """The values of an array, Series, data frame or `Labelled`, and its labels if it has any."""
    if isinstance(data, Labelled):
        return data.values, None if data.labels is None else tuple(data.labels)
    if not hasattr(data, "axes"):
        return data, None
    values = data.to_numpy()
    long_axes = [axis for axis in data.axes if len(axis) == max(values.shape)]
    # pandas numbers an axis 0, 1, … when it was given no labels.
    named = [tuple(axis) for axis in long_axes if list(axis) != list(range(len(axis)))]
    if named and len(long_axes) == 2:
        rows, columns = (tuple(axis) for axis in long_axes)
        if len(named) == 2 or set(map(str, rows)) == set(map(str, columns)):
            return values[align(rows, columns, f"the index of {name}")], columns
    return values, named[0] if named else None
