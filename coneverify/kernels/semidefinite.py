"""Projection onto the PSD cone, for flat vectors: the upper triangle, off-diagonals times √2."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from coneverify.arrays import Array, Indices

_EPSILON = np.finfo(float).eps


@lru_cache(maxsize=32)
def _layout(size: int) -> tuple[Indices, Indices, Array, Indices]:
    """Each flat entry's row, column and weight, and each matrix entry's place in a flat vector."""
    side = math.isqrt(2 * size)
    rows, columns = np.triu_indices(side)
    places = np.empty((side, side), dtype=np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(size)
    return rows, columns, np.where(rows == columns, 1.0, math.sqrt(2)), places


def matrices(points: Array) -> Array:
    """The symmetric matrices of flat vectors."""
    _, _, weights, places = _layout(points.shape[-1])
    return (points / weights).take(places, axis=-1)


def flat(squares: Array) -> Array:
    """The flat vectors of symmetric matrices."""
    side = squares.shape[-1]
    rows, columns, weights, _ = _layout(side * (side + 1) // 2)
    entries = squares.reshape(*squares.shape[:-2], side * side)
    return np.asarray(entries.take(rows * side + columns, axis=-1) * weights)


def decompose(points: Array) -> tuple[Array, Array]:
    """Ascending eigenvalues and the eigenvectors (columns) of each row's matrix."""
    return np.linalg.eigh(matrices(points))


def positive_part(points: Array, values: Array, vectors: Array) -> Array:
    """Project each row, given its decomposition. A row of the cone comes back unchanged."""
    result = flat((vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2))
    np.copyto(result, points, where=values[:, :1] >= 0)
    return result


def project(points: Array) -> Array:
    """Project each row."""
    return positive_part(points, *decompose(points))


def project_matrix(square: Array) -> Array:
    """Project one symmetric matrix. The result is exactly symmetric."""
    values, vectors = np.linalg.eigh(square)
    if values[0] >= 0:
        return square.copy()
    root = vectors * np.sqrt(np.maximum(values, 0.0))
    return np.asarray(root.dot(root.T))


def eigenvalues(values: Array) -> Array:
    """Of the derivative: divided differences of max(λ, 0), one for each pair of eigenvalues."""
    side = values.shape[-1]
    rows, columns, _, _ = _layout(side * (side + 1) // 2)
    sizes = np.abs(values)
    # Rounding must not raise the rank.
    kept = np.where(values > side * _EPSILON * sizes.max(axis=-1, keepdims=True), values, 0.0)
    above, total = kept[..., rows] + kept[..., columns], sizes[..., rows] + sizes[..., columns]
    ratios: Array = np.divide(above, total, out=np.zeros_like(above), where=above > 0)
    return ratios


def eigenvectors(vectors: Array, pairs: Indices | slice = slice(None)) -> Array:
    """Of the derivative, as columns: the symmetrised products of the chosen pairs of eigenvectors."""
    side = vectors.shape[-1]
    rows, columns, weights, _ = _layout(side * (side + 1) // 2)
    first, second = vectors[..., rows[pairs]], vectors[..., columns[pairs]]
    products = first[..., rows, :] * second[..., columns, :]
    products += first[..., columns, :] * second[..., rows, :]
    products *= weights[:, None] * (weights[pairs] / 2)
    return products
