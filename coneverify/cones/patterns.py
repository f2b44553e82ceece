"""The catalogue cone, if any, that a tidy form without auxiliary variables spells."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coneverify import cones
from coneverify.arrays import Array, Indices, Mask, Sparse, norms
from coneverify.cones.base import Cone
from coneverify.cones.elliptic import WIDEST_RANGE, Elliptic
from coneverify.cones.embedded import Embedded, has_orthonormal_columns
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.product import Factor, Product
from coneverify.cones.signs import Signs


def linear_cone(form: ConicForm) -> Cone:
    """The narrowest family that holds a polyhedral form."""
    A, equal = form.isometric()[0], form.rows_of("zero")
    A.sort_indices()
    rows = sparse.vstack([A, -A[equal]], format="csr")
    return _signs(rows) or _order(rows) or _convex(A, equal) or cones.Polyhedral(A[~equal], A[equal])


def primitive_cone(form: ConicForm) -> Cone | None:
    """The cone of one curved block whose rows are the coordinates, up to order, sign and scale."""
    if len(form.blocks) != 1:
        return None
    (block,), A = form.blocks, form.A
    if block.kind == "soc" and (circular := _circular(form.isometric()[0])):
        return circular
    if not _is_monomial(A):
        return _rotated(block, form.isometric()[0])
    # Squared, so that the √2 of symmetric matrices cancels exactly.
    scales = (A.data / np.abs(A.data).max()) ** 2 * form.row_metric() / form.metric[A.indices]
    if (scales != scales[0]).any():
        return _elliptic(form.isometric()[0]) if block.kind == "soc" else None
    return _on_axes(block, _standard(block), A)


def _rotated(block: Block, A: Sparse) -> Cone | None:
    """With orthonormal rows, {x : Ax ∈ K} is the dual of the isometric copy AᵀK*."""
    Q = A.T / float(norms(A.data) / math.sqrt(A.shape[0]))
    Q = Q.toarray() if 10 * Q.nnz > math.prod(Q.shape) else sparse.csr_array(Q)
    if not has_orthonormal_columns(Q):
        return None
    cone = _standard(block)
    return Embedded(cone, Q) if A.shape[0] == A.shape[1] else Embedded(cone.dual(), Q).dual()


def _standard(block: Block) -> Cone:
    if block.alpha is not None:
        return cones.Power(block.alpha)
    if block.kind == "psd":
        return cones.PSD(block.side)
    return cones.Exponential() if block.kind == "exp" else cones.SecondOrder(block.size)


def _is_monomial(A: Sparse) -> bool:
    return bool(
        A.shape[0] == A.shape[1] == np.unique(A.indices).size and (np.diff(A.indptr) == 1).all()
    )


def _placed(cone: Cone, columns: Indices, signs: Array | None = None) -> Cone:
    factor = Factor(cone, columns[None], signs)
    return cone if factor.signs is None and (np.diff(columns) == 1).all() else Product([factor])


def _on_axes(block: Block, cone: Cone, A: Sparse) -> Cone:
    """The cone on the coordinates that the rows pick. A norm ignores their order and signs."""
    columns, signs = A.indices.astype(np.intp), np.sign(A.data)
    if block.kind == "soc":
        columns[1:], signs[1:] = np.sort(columns[1:]), 1.0
    return _placed(cone, columns, signs)


def _circular(A: Sparse) -> Cone | None:
    """k‖x₁…‖ ≤ c·x₀ with k ≠ c, and k‖x‖ ≤ ⟨a, x⟩."""
    tail = A[1:]
    scale = np.abs(tail.data).max()
    if (np.abs(tail.data) != scale).any():
        return None
    n = A.shape[1]
    if _is_monomial(A) and abs(A.data[0]) != scale:
        angle = math.atan2(abs(A.data[0]), scale)
        circular = cones.Circular(n, angle) if 0 < angle < math.pi / 2 else None
        return circular and _on_axes(Block("soc", n), circular, A)
    axis = A[:1].toarray()[0]
    # The angle is ill-conditioned in a cosine near 1.
    if _is_monomial(tail) and 1e-9 < (cosine := scale / max(scale, float(norms(axis)))) < 0.99999:
        return cones.Circular(n, math.acos(cosine), axis)
    return None


def _elliptic(A: Sparse) -> Cone | None:
    """Each row picks one coordinate, at a scale of its own."""
    sizes = np.abs(A.data)
    if sizes.max() / WIDEST_RANGE > sizes.min():
        return None
    weights = sizes[1:][np.argsort(A.indices[1:])] / sizes[0]
    return _on_axes(Block("soc", sizes.size), Elliptic(weights), A)


def _signs(rows: Sparse) -> Cone | None:
    if (np.diff(rows.indptr) != 1).any():
        return None
    n = rows.shape[1]
    floor, ceiling = (np.isin(np.arange(n), rows.indices[s * rows.data > 0]) for s in (1, -1))
    return cones.Orthant(n) if floor.all() and not ceiling.any() else Signs(floor, ceiling)


def _order(rows: Sparse) -> Cone | None:
    """Rows xⱼ − xᵢ, with bounds by zero that reach every node or none."""
    n, counts = rows.shape[1], np.diff(rows.indptr)
    if (counts > 2).any():
        return None
    pairs, bounds = rows[counts == 2], rows[counts == 1]
    values, edges = pairs.data.reshape(-1, 2), pairs.indices.reshape(-1, 2)
    if (values[:, 0] != -values[:, 1]).any() or np.unique(np.sign(bounds.data)).size > 1:
        return None
    sign = -1.0 if (bounds.data < 0).any() else 1.0
    edges = np.where(sign * values[:, :1] < 0, edges, edges[:, ::-1])
    graph = sparse.csr_array((np.ones(len(edges)), edges.T), shape=(n, n))
    nonnegative = bool(bounds.nnz)
    if nonnegative:
        steps = csgraph.dijkstra(graph, indices=np.unique(bounds.indices), min_only=True)
        if not np.isfinite(steps).all():
            return None
    signs, chain = np.full(n, sign), _chain(graph)
    if chain is None:
        import networkx as nx

        digraph = nx.from_scipy_sparse_array(graph, create_using=nx.DiGraph)
        return _placed(cones.Order(digraph, nonnegative), np.arange(n), signs)
    decreasing = bool(chain[0] > chain[-1])
    return _placed(cones.Monotone(n, decreasing, nonnegative), chain[:: 1 - 2 * decreasing], signs)


def _chain(graph: Sparse) -> Indices | None:
    """The nodes from least to greatest, if the edges order them all."""
    waiting = np.bincount(graph.indices, minlength=graph.shape[0]).tolist()
    starts, targets = graph.indptr.tolist(), graph.indices.tolist()
    ready, chain = [node for node, count in enumerate(waiting) if not count], []
    while len(ready) == 1:
        chain.append(node := ready.pop())
        for target in targets[starts[node] : starts[node + 1]]:
            waiting[target] -= 1
            if not waiting[target]:
                ready.append(target)
    return np.array(chain) if len(chain) == len(waiting) else None


def _convex(A: Sparse, equal: Mask) -> Cone | None:
    """Every second difference, in any order and at any scale."""
    if equal.any() or (np.diff(A.indptr) != 3).any():
        return None
    n, values, columns = A.shape[1], A.data.reshape(-1, 3), A.indices.reshape(-1, 3)
    if (
        (values == values[:, :1] * [1, -2, 1]).all()
        and (np.diff(columns) == 1).all()
        and np.unique(columns[:, 0]).size == n - 2
        and np.unique(np.sign(values[:, 0])).size == 1
    ):
        return cones.ConvexSequence(n, concave=bool(values[0, 0] < 0))
    return None
