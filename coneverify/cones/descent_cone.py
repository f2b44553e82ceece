"""Descent cones of convex functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from coneverify.arrays import real_array
from coneverify.cones.base import Cone
from coneverify.cones.described import Described, Space
from coneverify.cones.norm_descent import NuclearDescent, SparseDescent
from coneverify.errors import InputError

if TYPE_CHECKING:
    import cvxpy as cp


def descent(f: Callable[[cp.Variable], cp.Expression] | cp.Expression, at: ArrayLike) -> Cone:
    """The closure of {w : f(at + t·w) ≤ f(at) for some t > 0}, for a convex CVXPY function.

    `f` takes a variable and returns a scalar expression, or is such an expression in one variable.

    >>> import cvxpy as cp
    >>> descent(cp.norm1, [2.0, 0.0, 0.0]).project([1.0, 3.0, 0.5])
    array([-1.,  1.,  0.])
    """
    import cvxpy as cp

    from coneverify.cones.cvxpy_reader import as_written, read_form
    from coneverify.cones.slopes import descent_constraints

    point = real_array(at, "at")
    if not point.size:
        raise InputError("at is empty")
    if isinstance(f, cp.Expression):
        if [variable.shape for variable in f.variables()] != [point.shape]:
            raise InputError(f"f must have exactly one variable, with the shape {point.shape} of `at`")
        x, value = f.variables()[0], f
    else:
        x = cp.Variable(point.shape)
        try:
            value = f(x)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"f cannot take a CVXPY variable of shape {point.shape}: {error}"
            ) from None
    if not isinstance(value, cp.Expression) or value.size != 1 or value.is_complex():
        raise InputError(f"f must return one real CVXPY scalar, not {value!r}")
    if not value.is_convex():
        raise InputError(f"f is not convex by the DCP rules: {as_written(str(value), x)}")
    if any(x.attributes.values()):
        raise InputError("f's variable has attributes; use a plain one, and `&` with a tangent cone")

    if point.any() and value.args and value.args[0] is x:
        if isinstance(value, cp.norm1):
            cone = SparseDescent(point.ravel())
            return cone if point.ndim == 1 else Described(cone.form, Space(point.shape), cone)
        if isinstance(value, cp.normNuc):
            return NuclearDescent(point)
    w = cp.Variable(point.shape)
    form = read_form(w, descent_constraints(value, point, w))
    return Described(form, Space(point.shape), title="Descent cone")
