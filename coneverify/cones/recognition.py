"""Choose the fastest cone of flat vectors that equals a conic form.

The result serves the numerics alone: proofs read the form, which recognition leaves as it is.
"""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from coneverify.arrays import Indices
from coneverify.cones.base import Cone
from coneverify.cones.constraints import Constraint, join, split
from coneverify.cones.described import General
from coneverify.cones.elimination import simplified
from coneverify.cones.embedded import Embedded
from coneverify.cones.facial_reduction import regularised
from coneverify.cones.form import ConicForm
from coneverify.cones.form_algebra import dual_form
from coneverify.cones.order import Order
from coneverify.cones.patterns import linear_cone, primitive_cone
from coneverify.cones.product import Factor, Product
from coneverify.cones.slater import obstruction

_FEW_FACTORS = 8


def recognise(form: ConicForm) -> Cone:
    """A cone whose flat vectors are those of a simplified form."""
    groups = _independent_groups(form)
    if groups.any():
        product = _product(form, groups)
        return _as_one_order(form, product) or product
    if form.auxiliary_dim:
        return _through_the_dual(form) or General(form)
    if form.is_polyhedral:
        return linear_cone(form)
    return primitive_cone(form) or _with_ties_merged(form) or General(form)


def _independent_groups(form: ConicForm) -> Indices:
    """A label for each column, such that no constraint holds two. Lone coordinates share one."""
    entries = sparse.hstack([form.A, form.B], format="coo")
    owner = np.arange(entries.shape[0])
    for block, rows in form.spans():
        if not block.is_linear:
            owner[rows] = rows.start
    width, nodes = entries.shape[1], sum(entries.shape)
    links = sparse.coo_array(
        (np.ones(entries.nnz), (entries.col, width + owner[entries.row])), (nodes,) * 2
    )
    labels = csgraph.connected_components(links, directed=False)[1][:width]
    lone = np.bincount(labels)[labels] == 1
    lone[entries.col[~(form.rows_of("zero") | form.rows_of("nonneg"))[entries.row]]] = False
    lone[form.dim :] = False
    return np.asarray(np.unique(np.where(lone, -1, labels), return_inverse=True)[1])


def _product(form: ConicForm, groups: Indices) -> Product:
    """Recognise each group alone; groups with equal data share a cone, and are projected together."""
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    place = {column: i for columns in members for i, column in enumerate(columns.tolist())}
    owned: list[list[Constraint]] = [[] for _ in members]
    for constraint in split(form):
        if columns := constraint.columns:
            rows = tuple({place[j]: a for j, a in row.items()} for row in constraint.rows)
            owned[groups[columns.pop()]].append(Constraint(constraint.block, rows))
    alike: dict[Hashable, tuple[Cone, list[Indices]]] = {}
    for member, constraints in zip(members, owned, strict=True):
        coordinates = member[member < form.dim]
        if not coordinates.size:
            continue
        metric = form.metric[coordinates]
        data = tuple((c.block, *(frozenset(row.items()) for row in c.rows)) for c in constraints)
        if (key := (metric.tobytes(), data)) not in alike:
            part = join(constraints, metric)
            alike[key] = recognise(simplified(part) if part.auxiliary_dim else part), []
        alike[key][1].append(coordinates)
    return Product([Factor(cone, np.array(copies)) for cone, copies in alike.values()])


def _as_one_order(form: ConicForm, product: Product) -> Cone | None:
    """One order beats a product that needs the same kernel, or a call for each of many factors."""
    if form.auxiliary_dim or not form.is_polyhedral:
        return None
    needs_order = any(isinstance(factor.cone, Order) for factor in product.factors)
    whole = linear_cone(form) if needs_order or len(product.factors) > _FEW_FACTORS else None
    return whole if isinstance(whole, Order) else None


def _through_the_dual(form: ConicForm) -> Cone | None:
    """Generated cones, images and sums have duals that need no auxiliary variables."""
    dual = simplified(dual_form(form))
    if dual.auxiliary_dim or obstruction(form) is not None:
        return None
    return recognise(regularised(dual, quick=True) or dual).dual()


def _with_ties_merged(form: ConicForm) -> Cone | None:
    """Merge coordinates that equalities xᵢ = xⱼ tie, as `X == X.T` does, if that leaves one block."""
    equal = form.rows_of("zero")
    ties = form.A[equal]
    if len(form.blocks) != 2 or not equal.any() or (np.diff(ties.indptr) != 2).any():
        return None
    if (ties.data[::2] != -ties.data[1::2]).any():
        return None
    labels = csgraph.connected_components(abs(ties.sign()).T @ abs(ties.sign()), directed=False)[1]
    copy = sparse.csr_array((np.ones(form.dim), (np.arange(form.dim), labels)))
    metric = copy.T @ form.metric
    curved = [block for block in form.blocks if not block.is_linear]
    merged = primitive_cone(ConicForm.of(form.A[~equal] @ copy, curved, metric=metric))
    lengths = sparse.diags_array(np.sqrt(form.metric / metric[labels]))
    return merged and Embedded(merged, sparse.csr_array(lengths @ copy))
