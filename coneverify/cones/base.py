"""`Cone`: what every closed convex cone can do.

A cone knows its conic form, its projection and that projection's derivative. A subclass gives the
form or the projection, and overrides whatever else it does faster. The methods whose names end in
`_flat` are the unchecked interface for the rest of the package: they take flat float64 vectors.
The algebra and the reader build subclasses of `Cone`, so the methods import them late.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from coneverify.arrays import Array, Matrix, binary_scale, check_dense_size, norms, real_array
from coneverify.cones.form import ConicForm
from coneverify.cones.jacobian import Jacobian
from coneverify.cones.points import flat_triangles, in_order
from coneverify.errors import InputError, LimitError
from coneverify.kernels import semidefinite

if TYPE_CHECKING:
    import cvxpy as cp
    from scipy.sparse.linalg import LinearOperator

    from coneverify.cones.general import FormProjector

MOST_RAY_ENTRIES = 4_000_000
"""The size of the largest dense array in which a cone lists its rays."""

_MAX_ENTRIES = 5_000_000
_DIFFERENCE_STEP = 2.0**-20
_SHORTCUTS = (
    *("form", "dual", "polar", "tangent", "rays", "known_volumes", "known_dimension"),
    *("polar_support_flat", "project_with_trace_flat", "_derivative"),
)


class Cone:
    """A closed convex cone. To define your own, subclass it with `shape` and `project`."""

    shape: tuple[int, ...]
    """The shape of a point."""
    symmetric: bool = False
    """Whether points are symmetric matrices."""
    labels: tuple[Hashable, ...] | None = None
    """Names of the coordinates, where the cone has them.

    A Series, a data frame's columns or a `Labelled` is then matched by label. Results are plain
    arrays in the order of these labels.
    """

    _is_named = True  # whether its repr names a set, and not just a way to project onto one

    def __init_subclass__(cls) -> None:
        # With a new `project` it may be another set, so what its parents know cannot be trusted.
        for name in _SHORTCUTS if "project" in vars(cls) else ():
            if name not in vars(cls):
                setattr(cls, name, vars(Cone)[name])

    @staticmethod
    def from_cvxpy(x: cp.Variable, constraints: Sequence[cp.Constraint]) -> Cone:
        """The set of values of `x` under `constraints`; every other variable is auxiliary."""
        from coneverify.cones.cvxpy_reader import read_cone

        _check_size(getattr(x, "shape", ()))
        return read_cone(x, constraints)

    @cached_property
    def ambient_dim(self) -> int:
        """The dimension of the space: k(k+1)/2 for symmetric k×k matrices."""
        shape = getattr(self, "shape", None)
        if not isinstance(shape, tuple | list):
            raise InputError(f"{type(self).__name__} must define `shape` as a tuple, not {shape!r}")
        return int(shape[0] * (shape[0] + 1) // 2 if self.symmetric else math.prod(shape))

    @property
    def form(self) -> ConicForm | None:
        """The conic form, or None for a cone that has only a projection."""
        return None

    def flatten(self, x: ArrayLike) -> Array:
        """Map points isometrically to vectors of length `ambient_dim`."""
        return self._flatten(x, "x").copy()

    def unflatten(self, u: ArrayLike) -> Array:
        """The inverse of `flatten`."""
        flat = real_array(in_order(u, self.labels, "u"), "u")
        if flat.shape[-1:] != (self.ambient_dim,):
            raise InputError(f"u has shape {flat.shape}, but needs length {self.ambient_dim}")
        return self._unflatten(flat.copy())

    def project(self, y: ArrayLike) -> Array:
        """The nearest point of the cone, for one point or a batch along leading axes."""
        return self._project_points(y)

    def moreau(self, y: ArrayLike) -> tuple[Array, Array]:
        """Split y into orthogonal parts: one in the cone and one in its polar."""
        flat, inside = self._with_projection(y, "y")
        return self._unflatten(inside), self._unflatten(flat - inside)

    def distance(self, y: ArrayLike) -> Any:
        """The distance to the cone: a float, or an array for a batch."""
        flat, inside = self._with_projection(y, "y")
        lengths = norms(flat - inside)
        return lengths if lengths.ndim else float(lengths)

    def contains(self, x: ArrayLike, tol: float = 1e-9) -> Any:
        """Whether x is within `tol`·‖x‖ of the cone: a bool, or an array for a batch."""
        if not tol >= 0:
            raise InputError(f"tol must be a number that is at least 0, not {tol!r}")
        flat, inside = self._with_projection(x, "x")
        close = norms(flat - inside) <= tol * norms(flat)
        return close if close.ndim else bool(close)

    def derivative(self, y: ArrayLike) -> LinearOperator:
        """The derivative of `project` at y, acting on flat vectors; at a kink, one of its limits."""
        return self._derivative(self.flatten_one(y, "y"))

    def dual(self) -> Cone:
        """{z : ⟨z, x⟩ ≥ 0 for every x in the cone}."""
        from coneverify.cones.algebra import dual

        return dual(self)

    def polar(self) -> Cone:
        """{z : ⟨z, x⟩ ≤ 0 for every x in the cone}."""
        from coneverify.cones.algebra import polar

        return polar(self)

    def tangent(self, x: ArrayLike) -> Cone:
        """The closed cone of feasible directions at the point x of the cone."""
        from coneverify.cones.algebra import tangent

        return tangent(self, self.flatten_one(x, "x"))

    def normal(self, x: ArrayLike) -> Cone:
        """The polar of the tangent cone at x."""
        return self.tangent(x).polar()

    def image(self, M: Matrix) -> Cone:
        """The closure of {Mx : x in the cone}; M acts on flat vectors."""
        from coneverify.cones.algebra import image

        return image(self, M)

    def preimage(self, M: Matrix) -> Cone:
        """{x : Mx in the cone}; Mx is a flat vector."""
        from coneverify.cones.algebra import preimage

        return preimage(self, M)

    def __and__(self, other: Cone) -> Cone:
        from coneverify.cones.algebra import intersection

        return intersection(self, other) if isinstance(other, Cone) else NotImplemented

    def __add__(self, other: Cone) -> Cone:
        from coneverify.cones.algebra import closed_sum

        return closed_sum(self, other) if isinstance(other, Cone) else NotImplemented

    def __mul__(self, other: Cone) -> Cone:
        from coneverify.cones.algebra import product

        return product(self, other) if isinstance(other, Cone) else NotImplemented

    def constraints(self, x: cp.Expression) -> list[cp.Constraint]:
        """The cone as CVXPY constraints on `x`, for a problem of your own."""
        from coneverify.cones.cvxpy_writer import write_constraints

        return write_constraints(self, x)

    def __repr__(self) -> str:
        return f"{type(self).__name__}: a cone of points of shape {self.shape}"

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "shape" and isinstance(value, tuple):
            _check_size(value)
        settled = name in vars(self) and not name.startswith("_")
        if settled and type(self).__module__.startswith("coneverify."):
            raise AttributeError(f"a cone is immutable, so its {name} cannot be changed")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        # Factorisations are rebuilt on demand.
        return {name: value for name, value in vars(self).items() if name != "_projector"}

    def flatten_one(self, x: ArrayLike, name: str) -> Array:
        """Check that the argument `name` is a single point, and flatten it."""
        flat = self._flatten(x, name)
        if flat.ndim != 1:
            raise InputError(f"{name} must be one point of shape {self.shape}, not a batch")
        return flat

    def required_form(self, purpose: str) -> ConicForm:
        """The conic form, for a `purpose` that cannot do without it."""
        if self.form is None:
            raise InputError(
                f"{purpose} needs a conic form, but this cone has only a projection ({self!r}); "
                "describe it with Cone.from_cvxpy instead"
            )
        return self.form

    def as_declared(self) -> Cone:
        """This cone, or the one whose `project` it replaces: what a check should hold it to."""
        kinds = (kind for kind in type(self).__mro__ if issubclass(kind, Cone) and kind is not Cone)
        parent = next((kind for kind in kinds if kind.form is not Cone.form), type(self))
        if parent is type(self) or type(self).form is not Cone.form:
            return self
        declared = object.__new__(parent)
        vars(declared).update(vars(self))
        return declared

    def project_flat(self, vectors: Array) -> Array:
        """Project flat vectors along the last axis, by a subclass's own `project` if it has one."""
        batch = vectors.reshape(-1, vectors.shape[-1])
        if type(self).project is Cone.project:
            return self._project(batch).reshape(vectors.shape)
        points = [self.project(point) for point in self._unflatten(batch.copy())]
        flat = [self.flatten_one(point, "the result of project") for point in points]
        return np.array(flat).reshape(vectors.shape)

    def derivative_flat(self, y: Array) -> Jacobian:
        """The derivative at a flat vector, by a subclass's own `derivative` if it has one."""
        if type(self).derivative is Cone.derivative:
            return self._derivative(y)
        return Jacobian.from_matrix(self.derivative(self._unflatten(y.copy())) @ np.eye(y.size))

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        """For each row, its projection and the trace of the derivative there."""
        return self.project_flat(batch), np.array([self.derivative_flat(y).trace() for y in batch])

    def auxiliary_values_flat(self, x: Array) -> Array:
        """Values u of the form's auxiliary variables with Ax + Bu ∈ K, for a flat point of the cone."""
        return self._projector.lift(x)[1]

    def rays(self) -> Array | None:
        """Flat vectors (rows) that generate the cone, where they are few and known."""
        return None

    def polar_support_flat(self, batch: Array) -> Array | None:
        """For rows g of the polar cone, max ⟨g, v⟩ over the cone's unit vectors, if it is known."""
        rays = self.rays()
        return None if rays is None else (batch @ (rays / norms(rays)[:, None]).T).max(axis=1)

    def known_volumes(self) -> Array | None:
        """The intrinsic volumes, where they have a closed form."""
        return None

    def known_dimension(self) -> float | None:
        """The statistical dimension, where it has a closed form."""
        volumes = self.known_volumes()
        return None if volumes is None else float(volumes @ np.arange(volumes.size))

    def _project_points(self, y: ArrayLike) -> Array:
        flat = self._flatten(y, "y")
        batch = flat.reshape(-1, flat.shape[-1])
        return self._unflatten(self._project(batch).reshape(flat.shape))

    def _project(self, batch: Array) -> Array:
        """Project each row into a new array. Rows are finite, of any scale, and not to be modified."""
        return self._projector.project(batch)

    def _derivative(self, y: Array) -> Jacobian:
        if self.form is not None:
            return self._projector.derivative(y)
        check_dense_size(8 * y.size**2)
        y = y / binary_scale(y)
        steps = _DIFFERENCE_STEP * np.eye(y.size)
        change = self.project_flat(y + steps) - self.project_flat(y - steps)
        return Jacobian.from_matrix(change / (2 * _DIFFERENCE_STEP))

    @cached_property
    def _projector(self) -> FormProjector:
        from coneverify.cones.general import FormProjector

        if (form := self.as_declared().form) is None:
            raise InputError(f"{type(self).__name__} must define `project`")
        return FormProjector(form)

    def _with_projection(self, x: ArrayLike, name: str) -> tuple[Array, Array]:
        flat = self._flatten(x, name)
        return flat, self.project_flat(flat)

    def _flatten(self, x: ArrayLike, name: str) -> Array:
        if self.labels is not None and len(self.shape) == 1:
            x = in_order(x, self.labels, name)
        points, dim, shape = real_array(x, name), self.ambient_dim, tuple(self.shape)
        leading = points.ndim - len(shape)
        if leading < 0 or points.shape[leading:] != shape:
            raise InputError(
                f"{name} has shape {points.shape}, but the cone's points have shape {shape}"
            )
        if len(shape) == 1:
            return points
        if self.symmetric:
            return flat_triangles(points, name)
        return points.reshape((*points.shape[:leading], dim))

    def _unflatten(self, flat: Array) -> Array:
        if self.symmetric:
            return semidefinite.matrices(flat)
        return flat if len(self.shape) == 1 else flat.reshape((*flat.shape[:-1], *self.shape))


def _check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > _MAX_ENTRIES:
        raise LimitError(f"points of shape {shape} are past the limit of {_MAX_ENTRIES:,} entries")
