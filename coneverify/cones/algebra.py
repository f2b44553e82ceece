"""New cones from old: the operations behind `Cone`'s methods and operators."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from coneverify.arrays import Array, Matrix, real_matrix
from coneverify.cones import form_algebra
from coneverify.cones.base import Cone
from coneverify.cones.described import Described, Space
from coneverify.cones.embedded import Embedded, has_orthonormal_columns
from coneverify.cones.form import ConicForm
from coneverify.cones.points import in_order
from coneverify.cones.polar import Polar
from coneverify.cones.product import Factor, Product
from coneverify.cones.tangent import tangent_form
from coneverify.errors import AccuracyError, InputError
from coneverify.labels import align

# Every tangent cone holds the line through its point, which makes a check on the rounded data.
_LINE_TOLERANCE = 1e-7


def dual(cone: Cone) -> Cone:
    return _polar(cone, -1)


def polar(cone: Cone) -> Cone:
    return _polar(cone, 1)


def _polar(cone: Cone, sign: int) -> Cone:
    return cone.cone if isinstance(cone, Polar) and cone.sign == sign else Polar(cone, sign)


def tangent(cone: Cone, x: Array) -> Cone:
    if not x.any():
        return cone
    form = tangent_form(cone, cone.required_form("a tangent cone"), x)
    result = Described(form, Space.of(cone), title="Tangent cone")
    if not result.contains(cone.unflatten([x, -x]), _LINE_TOLERANCE).all():
        raise AccuracyError(
            "rounding decides the tangent cone here: the constraints are nearly dependent"
        )
    return result


def intersection(first: Cone, second: Cone) -> Cone:
    forms, metric, space = _in_one_space(first, second, "an intersection")
    return Described(form_algebra.intersection_form(forms, metric), space, title="Intersection")


def closed_sum(first: Cone, second: Cone) -> Cone:
    forms, metric, space = _in_one_space(first, second, "a sum")
    return Described(form_algebra.sum_form(forms, metric), space, title="Sum of cones")


def product(first: Cone, second: Cone) -> Cone:
    forms = [form for form in (first.form, second.form) if form is not None]
    form = form_algebra.product_form(forms) if len(forms) == 2 else None
    size, factors = 0, []
    for cone in (first, second):
        factors += [Factor(f.cone, f.columns + size, f.signs) for f in _factors(cone)]
        size += cone.ambient_dim
    labels: tuple[Hashable, ...] = (*(first.labels or ()), *(second.labels or ()))
    space = Space((size,), labels=labels if len(set(labels)) == size else None)
    return Described(form, space, Product(factors))


def _factors(cone: Cone) -> tuple[Factor, ...]:
    """Keep a long product flat, so that it nests no deeper than a short one."""
    if isinstance(cone, Described) and isinstance(cone.given_engine, Product):
        return cone.given_engine.factors
    return (Factor(cone, np.arange(cone.ambient_dim)[None]),)


def image(cone: Cone, M: Matrix) -> Cone:
    M = _checked_map(M, cone, axis=1)
    engine = Embedded(cone, M) if has_orthonormal_columns(M) else None
    form = cone.form if engine else cone.required_form("an image")
    form = form and form_algebra.image_form(form, M)
    return Described(form, Space((M.shape[0],)), engine, "Linear image of a cone")


def preimage(cone: Cone, M: Matrix) -> Cone:
    M = _checked_map(M, cone, axis=0)
    engine = Embedded(cone, M.T) if M.shape[0] == M.shape[1] and has_orthonormal_columns(M) else None
    form = cone.form if engine else cone.required_form("a preimage")
    form = form and form_algebra.preimage_form(form, M)
    return Described(form, Space((M.shape[1],)), engine, "Linear preimage of a cone")


def _checked_map(M: Matrix, cone: Cone, axis: int) -> Matrix:
    if hasattr(M, "columns"):  # a data frame
        M = in_order(M, cone.labels, "M") if axis else in_order(M.T, cone.labels, "M").T
    M = real_matrix(M, "M").copy()
    if M.shape[axis] != cone.ambient_dim or 0 in M.shape:
        raise InputError(
            f"M has shape {M.shape}, but needs {cone.ambient_dim} {('rows', 'columns')[axis]}, one for "
            f"each of the cone's flat coordinates, and at least one {('column', 'row')[axis]}"
        )
    return M


def _in_one_space(first: Cone, second: Cone, purpose: str) -> tuple[list[ConicForm], Array, Space]:
    """Both forms with their coordinates matched by label; a cone of vectors may act on flat points."""
    lead, other = sorted((first, second), key=lambda cone: len(cone.shape) == 1)
    shaped = len(other.shape) != 1
    if lead.ambient_dim != other.ambient_dim or (shaped and Space.of(lead)[:2] != Space.of(other)[:2]):
        raise InputError(
            f"{purpose} needs cones in one space, but their points are {_points(first)} and "
            f"{_points(second)}"
        )
    own, form = lead.required_form(purpose), other.required_form(purpose)
    if lead.labels and other.labels and lead.labels != other.labels:
        order = align(other.labels, lead.labels, f"one cone of {purpose}")
        form = replace(form, A=form.A[:, order], metric=form.metric[order])
    metric = own.metric if len(lead.shape) != 1 else np.maximum(own.metric, form.metric)
    return [own, form], metric, Space.of(lead)._replace(labels=lead.labels or other.labels)


def _points(cone: Cone) -> str:
    return f"{'symmetric matrices' if cone.symmetric else 'arrays'} of shape {tuple(cone.shape)}"
