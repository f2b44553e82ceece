"""Facial reduction: an equivalent system in which every solution exists and is stable.

Multipliers can fail to exist when every slack Mw lies in one face of a curved factor, and auxiliary
values when every multiplier with Bᵀm = 0 does. A residual of ε then hides an error of √ε. A vector in
the other cone *exposes* such a face, and replacing the factor by the face removes the trouble.
"""

from __future__ import annotations

import math

import numpy as np
from scipy import linalg, sparse

from coneverify.arrays import Array, dense
from coneverify.errors import AccuracyError
from coneverify.kernels import interior, semidefinite
from coneverify.kernels.conic import System
from coneverify.kernels.newton import polish
from coneverify.kernels.product import Factor, arrange

_NOISE = 1e-13
_NEGLIGIBLE = 1e-9
_CLEAR = 1e-6


def reduce(system: System) -> System:
    """A system for the same closed cone, with the same variables x; `system` itself if it is sound."""
    while system.product.curved:
        for of_multipliers in (False, True):
            exposing = _exposing_vector(system, of_multipliers)
            if exposing is not None:
                system = _restricted(system, exposing, of_multipliers)
                break
        else:
            break
    return system


def _exposing_vector(system: System, of_multipliers: bool) -> Array | None:
    """An m ∈ K* with Mᵀm = 0 or, for the multipliers' face, a slack Bu ∈ K; not zero on curved rows."""
    product = system.product
    rows = system.rows[:, system.dim :] if of_multipliers else system.rows
    if of_multipliers and not rows[product.linear :].nnz:
        return None
    # A short column is a narrow cone, not a missing interior.
    widths = abs(rows).max(axis=0).toarray()
    rows = rows @ sparse.diags_array(np.ldexp(1.0, -np.frexp(widths)[1]))
    # With no objective, the solutions are the pairs of a slack and a multiplier with Mᵀm = 0.
    pairs, nothing = System(rows, 0, product), np.zeros(0)
    if interior.has_interior(pairs, of_multipliers):
        return None
    start, sign = interior.by_clarabel(pairs, nothing), 1.0 if of_multipliers else -1.0

    def exposing(z: Array) -> Array | None:
        vector = product.project(z) - z * (not of_multipliers)
        size = np.abs(vector[product.linear :]).max()
        return vector / size if size > _CLEAR * np.abs(z).max() else None

    rough = exposing(pairs.kink_point(start))
    if rough is None:
        return None
    polished = polish(pairs, nothing, start, steps=60)
    if polished is not None:
        z = pairs.kink_point(polished)
        sides = product.either_side(z, _CLEAR * np.abs(z).max())
        jumps = np.abs(product.eigenvalues(sides[0]) - product.eigenvalues(sides[1]))
        if (vector := exposing(z)) is None:
            return None
        # A strictly complementary pair is as accurate as its residual, which scaling has magnified.
        miss = 0.0 if of_multipliers else np.abs(vector @ rows).max(initial=0.0)
        if jumps[product.linear :].max() < 0.1 and miss <= _NOISE:
            return vector
    sparse_vector = _sparse_exposing_vector(pairs, rough, sign)
    if sparse_vector is None and polished is not None:
        raise AccuracyError(
            "the curved constraints touch without an interior, in a way that rounding leaves "
            "undetermined; state the equalities that they imply"
        )
    return sparse_vector


def _sparse_exposing_vector(pairs: System, rough: Array, sign: float) -> Array | None:
    """The exposing vector on the clear entries of `rough`, if linear equations alone fix its face."""
    product, rows = pairs.product, dense(pairs.rows)
    equations = linalg.null_space(rows.T).T if sign > 0 else rows.T
    for threshold in (1e-6, 1e-4, 1e-2, 1e-1):
        support = np.abs(rough) > threshold
        _, values, directions = np.linalg.svd(equations[:, support])
        free = directions[np.count_nonzero(values > _NOISE) :]
        vector = np.zeros(rough.size)
        vector[support] = free.T @ (free @ rough[support])
        vector[np.abs(vector) < _NOISE] = 0.0
        outside = vector - product.project(vector) if sign > 0 else product.project(-vector)
        size = np.abs(vector[product.linear :]).max()
        if size < 0.5 or np.linalg.norm(outside) > _NOISE:
            continue
        # Either one direction is free, or the face is the same for every vector with this support.
        moving = np.zeros(rough.size)
        moving[support] = np.linalg.norm(free, axis=0)
        faces = [(_face(factor, vector[at], sign > 0)[0], at) for factor, at in product.spans()]
        if len(free) == 1 or all(
            np.abs(moving[at] @ np.abs(face)).sum() < _NOISE for face, at in faces
        ):
            return vector / float(size)
    return None


def _restricted(system: System, exposing: Array, of_multipliers: bool) -> System:
    """Confine the slacks to the exposed face, or keep only the rows that the multipliers' face sees."""
    product = system.product
    factors = product.linear_factors()
    maps = [sparse.eye_array(product.linear)]
    for factor, at in product.spans():
        if np.abs(exposing[at]).max() <= _NEGLIGIBLE:
            factors.append(factor)
            maps.append(sparse.eye_array(factor.size))
            continue
        basis, kind = _face(factor, exposing[at], of_multipliers)
        others = basis[:, :0] if of_multipliers else linalg.null_space(basis.T)
        factors += [Factor(kind, basis.shape[1]), Factor("zero", others.shape[1])]
        maps.append(sparse.csr_array(np.hstack([basis, others]).T))
    product, order = arrange([factor for factor in factors if factor.size])
    change = sparse.block_diag(maps, format="csr")[order]
    change.data[np.abs(change.data) < _NOISE] = 0.0
    rows = change @ system.rows
    # What cancels is zero, not a new constraint.
    rows = rows.multiply(abs(rows) > _NOISE * (abs(change) @ abs(system.rows))).tocsr()
    rows.eliminate_zeros()
    return System(rows, system.dim, product)


def _face(factor: Factor, exposing: Array, of_dual: bool) -> tuple[Array, str]:
    """The face of a factor, or of its dual, that is orthogonal to `exposing`.

    It is the image of a smaller cone, whose kind is returned, under the returned orthonormal columns.
    """
    size = np.abs(exposing).max()
    if size <= _NEGLIGIBLE:
        return np.zeros((factor.size, 0)), "nonneg"
    exposing = exposing / size
    if factor.kind == "psd":
        values, vectors = semidefinite.decompose(exposing)
        pairs = np.flatnonzero(values[np.triu_indices(values.size)[1]] <= _NEGLIGIBLE)
        return semidefinite.eigenvectors(vectors, pairs), "psd"
    rays = np.array(_candidate_rays(factor, exposing, of_dual))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    return rays[np.abs(rays @ exposing) <= _NEGLIGIBLE].T, "nonneg"


def _candidate_rays(factor: Factor, exposing: Array, of_dual: bool) -> list[Array]:
    """Extreme rays, among them all those that are orthogonal to `exposing`."""
    if factor.kind == "soc":
        radius = np.linalg.norm(exposing[1:])
        return [np.r_[radius, -exposing[1:]] if radius else exposing]
    a, b, c = exposing
    if factor.alpha is not None:
        if min(a, b, abs(c)) <= _NEGLIGIBLE:
            return list(np.eye(3)[:2])
        p, q = factor.alpha / a, (1 - factor.alpha) / b
        r = (1 / a) ** factor.alpha * (1 / b) ** (1 - factor.alpha)
        r = r if of_dual else p**factor.alpha * q ** (1 - factor.alpha)
        return [np.array([p, q, -math.copysign(r, c)])]
    if (b if of_dual else -a) <= _NEGLIGIBLE:
        return list(np.eye(3)[1:] if of_dual else np.diag([-1.0, 0, 1])[::2])
    rho = a / b if of_dual else 1 - b / a
    up, down = math.exp(min(rho, 0)), math.exp(-max(rho, 0))
    return [np.array([-up, (rho - 1) * up, down] if of_dual else [rho * down, down, up])]
