"""A command's files and cone, with all their coordinates in one order."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from coneverify.arrays import Array
from coneverify.cli.cone_choice import ConeChoice
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.files import Table, read_data, read_matrix, read_points, read_vector
from coneverify.files.matching import has_names, is_default, order
from coneverify.files.readers import read_block
from coneverify.files.source import Source
from coneverify.labels import Labels


def load_cone(options: Namespace) -> Cone:
    """The cone of a command that has no data."""
    if options.dim and any(spec.name.lower() == "psd" and not spec.file for spec in options.cone):
        raise InputError("--dim could be the side or the dimension; write psd:K for K×K matrices")
    choice = ConeChoice(options.cone, options.dim)
    return choice.build(choice.size, None)[0]


def load_matrix(options: Namespace, size: int | None, vector: str | None = None) -> Table:
    """X, which with `--data` is a covariance."""
    read = read_data if options.data else read_matrix
    try:
        table = read(options.matrix, size)
    except InputError as error:
        if size or not vector:
            raise
        try:  # the vector's length may settle whether a row or column of the file is labels
            table = read(options.matrix, read_vector(vector).values.size)
        except InputError:
            raise error from None
    if not options.data:
        return table
    Source.parse(options.matrix).limit_shape(2 * table.values.shape[1:])
    with np.errstate(over="ignore", invalid="ignore"):  # an overflow is reported as an infinite X
        return Table(np.atleast_2d(np.cov(table.values, rowvar=False)), table.labels)


def load(options: Namespace, vector: str | None) -> tuple[Table, Any, Cone]:
    """X, the vector if there is one, and the cone."""
    choice = ConeChoice(options.cone, options.dim)
    X = load_matrix(options, choice.size, None if choice.has_matrix_points else vector)
    size = X.values.shape[0]
    v = read_vector(vector, size) if vector and not choice.has_matrix_points else None
    only_v_has_names = v is not None and is_default(X.labels) and has_names(v.labels)
    cone, labels = choice.build(size, v.labels if v and only_v_has_names else X.labels)
    index = order(X.labels, labels, options.matrix, "the cone")
    if index == list(range(size)):
        index = None
    point = None
    if vector and v is None:
        point = _shaped(read_block(vector, cone.shape, "v").values, cone)
    elif vector and v:
        point = _arranged(v, labels if only_v_has_names else X.labels, vector, options.matrix).values
        point = point if index is None or only_v_has_names else point[index]
    matrix = X.values if index is None else X.values[index][:, index]
    return Table(matrix, cone.labels or _telling(labels)), point, cone


def load_points(options: Namespace) -> tuple[Table, Cone]:
    """The points to project, and the cone."""
    choice = ConeChoice(options.cone, options.dim)
    if choice.has_matrix_points:
        values = read_block(options.points, choice.shape).values
        side = values.shape[-1] if values.ndim else 0
        if choice.shape is None and values.shape[-2:] != (side, side):
            raise InputError(
                f"{options.points}: has shape {values.shape}, but psd needs a square matrix"
            )
        cone, _ = choice.build(choice.size or side * (side + 1) // 2, None)
        return Table(values), cone
    y = read_points(options.points, choice.size)
    cone, labels = choice.build(y.values.shape[-1], y.labels)
    y = _arranged(y, labels, options.points, "the cone")
    return Table(y.values, _telling(labels), _telling(y.row_labels)), cone


def _arranged(points: Table, labels: Labels | None, name: str, other: str) -> Table:
    index = order(points.labels, labels, name, other)
    if index is None:
        return points
    return replace(points, values=points.values[..., index], labels=labels)


def _shaped(values: Array, cone: Cone) -> Array:
    """A point of a matrix cone, given as a matrix or as the flat vector that X acts on."""
    is_flat = values.shape != cone.shape and values.size == max(values.shape, default=0)
    return cone.unflatten(values.ravel()) if is_flat else values


def _telling(labels: Labels | None) -> Labels | None:
    """Labels, unless they only count from zero as a report does without them."""
    return None if labels is None or labels == tuple(range(len(labels))) else labels
