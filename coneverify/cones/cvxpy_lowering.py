"""Lower a CVXPY constraint to blocks of affine expressions, in the row order of a conic form.

CVXPY expands the atoms. The last step, to a solver's format, is done here, because that step puts √2
into the data and drops the skew part of a matrix inequality.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy import constraints as kinds
from cvxpy.atoms.atom import Atom
from cvxpy.atoms.perspective import PerspectiveAtom
from cvxpy.reductions.cone2cone.exact import PowNDConversion
from cvxpy.reductions.dcp2cone.dcp2cone import Dcp2Cone
from cvxpy.utilities.solver_context import SolverInfo

from coneverify.arrays import Indices
from coneverify.cones.form import Block, Kind
from coneverify.errors import InputError, NotAConeError

_TARGET = SolverInfo(cp.SCS, {cp.Zero, cp.NonNeg, cp.SOC, cp.PSD, cp.ExpCone, cp.PowCone3D})
_EXPONENT_ROUNDING = 1e-15
_APPROXIMATE_ATOMS = ("quantum_rel_entr", "von_neumann_entr")


@dataclass(frozen=True, eq=False)
class Piece:
    """Rows `rows` of the expressions, each flattened by columns and then stacked, lie in `blocks`."""

    expressions: list[cp.Expression]
    rows: Indices
    blocks: list[Block]
    mirror: Indices | None = None
    """For matrix inequalities, the row of each entry's transpose."""
    scale: cp.Variable | None = None
    """Inside a perspective, the variable that multiplies the constants."""


class Lowering:
    """Works on copies, so that the user's objects stay untouched and their ids play no part."""

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        self._owners: dict[int, cp.Variable] = {}
        self._pending: list[tuple[cp.Constraint, cp.Variable]] = []

    def pieces(self, constraint: cp.Constraint) -> list[Piece]:
        if not isinstance(constraint, kinds.Constraint):
            raise InputError(f"it is a {type(constraint).__name__}, not a CVXPY constraint")
        copy = constraint.copy([self.copy(argument) for argument in constraint.args])
        if not (constraint.is_dcp() or (constraint.parameters() and copy.is_dcp())):
            raise NotAConeError("it does not follow the DCP rules, so it may not be convex")
        pieces = list(_expanded(copy))
        while self._pending:
            epigraph, scale = self._pending.pop()
            pieces += [replace(piece, scale=scale) for piece in _expanded(epigraph)]
        return pieces

    def copy(self, node: Any) -> Any:
        """The expression in fresh variables, with parameters fixed and exponents unrounded."""
        if isinstance(node, PerspectiveAtom):
            return self._perspective(node)
        if isinstance(node, cp.Variable):
            if id(node) not in self._copies:
                self._copies[id(node)] = self._fresh(node)
            return self._copies[id(node)]
        if node.is_complex():
            raise InputError(f"{node} is complex; write its real and imaginary parts separately")
        if isinstance(node, cp.Parameter):
            if node.value is None:
                raise InputError(f"the parameter {node.name()} has no value")
            return cp.Constant(node.value)
        if isinstance(node, cp.Constant):
            return node
        if not isinstance(node, Atom) or type(node).__name__ in _APPROXIMATE_ATOMS:
            raise InputError(f"{type(node).__name__} has no exact conic form here")
        arguments = [self.copy(argument) for argument in node.args]
        if getattr(node, "approx_error", 0.0) > _EXPONENT_ROUNDING:
            # The parent class is the same atom on power cones.
            return type(node).__base__(*arguments, *node.get_data())  # type: ignore[misc]
        return node.copy(arguments)

    def _fresh(self, variable: cp.Variable) -> cp.Variable:
        if self._owners.setdefault(variable.id, variable) is not variable:
            raise InputError(
                f"two variables share the id of {variable.name()}, as happens after unpickling; "
                "pickle the cone instead of CVXPY objects"
            )
        attributes = {name: value for name, value in variable.attributes.items() if value}
        for name in ("boolean", "integer", "complex", "imag", "hermitian"):
            if name in attributes:
                fault = NotAConeError if name in ("boolean", "integer") else InputError
                raise fault(f"{variable.name()} is {name}, but must be real and continuous")
        return cp.Variable(variable.shape, name=variable.name(), **attributes)

    def _perspective(self, atom: PerspectiveAtom) -> cp.Variable:
        """CVXPY's own expansion misorders rows, so homogenise the epigraph directly."""
        f, bound = self.copy(atom.f), cp.Variable()
        epigraph = f == bound if f.is_affine() else f <= bound if f.is_convex() else f >= bound
        self._pending.append((epigraph, self.copy(atom.args[0])))
        return bound


def attribute_pieces(variable: cp.Variable) -> Iterator[Piece]:
    """What a variable's attributes demand, apart from symmetry."""
    has = variable.attributes
    constraints = [variable >= 0] * (has["nonneg"] or has["pos"])
    constraints += [variable <= 0] * (has["nonpos"] or has["neg"])
    constraints += [kinds.PSD(sign * variable) for sign, name in ((1, "PSD"), (-1, "NSD")) if has[name]]
    if has["diag"] or has["sparsity"]:
        outside = np.ones(variable.shape, dtype=bool)
        outside[np.diag_indices(variable.shape[0]) if has["diag"] else tuple(variable.sparse_idx)] = (
            False
        )
        yield _linear("zero", variable, outside)
    for sign, bound in zip((1, -1), variable.bounds or (), strict=False):
        limit = bound.value if isinstance(bound, cp.Expression) else bound
        limit = np.broadcast_to(limit.toarray() if hasattr(limit, "toarray") else limit, variable.shape)
        if not np.isin(limit, (0, -sign * np.inf)).all():
            raise NotAConeError(f"{variable.name()} has bounds other than 0 and infinity")
        yield _linear("nonneg", sign * variable, limit == 0)
    yield from map(_piece, constraints)


def _expanded(constraint: cp.Constraint) -> Iterator[Piece]:
    # Affine constraints too: some affine atoms, such as cumsum, bring auxiliary variables.
    problem = cp.Problem(cp.Minimize(0), [constraint])
    return map(_piece, Dcp2Cone(solver_context=_TARGET).apply(problem)[0].constraints)


def _piece(constraint: cp.Constraint) -> Piece:
    arguments = constraint.args
    if isinstance(constraint, kinds.Equality | kinds.Zero):
        return _linear("zero", constraint.expr)
    if isinstance(constraint, kinds.Inequality | kinds.NonPos):
        return _linear("nonneg", -constraint.expr)
    if isinstance(constraint, kinds.NonNeg):
        return _linear("nonneg", constraint.expr)
    if isinstance(constraint, kinds.SOC):
        return _second_order(arguments[:1], arguments[1], constraint.axis)
    if isinstance(constraint, kinds.RSOC):
        t, u = (cp.vec(argument, order="F") for argument in arguments[:2])
        return _second_order([2 * t + u, 2 * t - u], 2 * arguments[2], constraint.axis)
    if isinstance(constraint, kinds.PSD):
        (index,) = _positions(arguments)
        i, j = np.triu_indices(index.shape[-1])
        blocks = [Block("psd", i.size)] * (index.size // index.shape[-1] ** 2)
        return Piece(arguments, index[..., i, j].ravel(), blocks, index[..., j, i].ravel())
    if isinstance(constraint, kinds.PowConeND):
        return _piece(PowNDConversion.canonicalize(constraint, arguments)[0])
    if isinstance(constraint, kinds.ExpCone | kinds.PowCone3D):
        rows = np.column_stack([index.ravel(order="F") for index in _positions(arguments)])
        if isinstance(constraint, kinds.ExpCone):
            return Piece(arguments, rows.ravel(), [Block("exp", 3)] * len(rows))
        alphas = np.broadcast_to(np.ravel(constraint.alpha.value, order="F"), len(rows))
        return Piece(arguments, rows.ravel(), [Block("pow", 3, float(alpha)) for alpha in alphas])
    raise NotAConeError(f"a {type(constraint).__name__} constraint has no exact conic form")


def _linear(kind: Kind, expression: cp.Expression, where: Any = ...) -> Piece:
    rows = np.sort(_positions([expression])[0][where], axis=None)
    return Piece([expression], rows, [Block(kind, rows.size)])


def _second_order(leading: list[cp.Expression], X: cp.Expression, axis: int) -> Piece:
    """One block for each entry of the leading expressions and the fibre of X along `axis`."""
    *heads, index = _positions([*leading, X])
    fibres = np.moveaxis(index, axis, 0) if index.ndim > 1 else index
    tails = fibres.reshape(-1, heads[0].size, order="F").T
    rows = np.column_stack([*(head.ravel(order="F") for head in heads), tails])
    return Piece([*leading, X], rows.ravel(), [Block("soc", rows.shape[1])] * len(rows))


def _positions(expressions: list[cp.Expression]) -> list[Indices]:
    """The row of each entry, once the expressions are flattened by columns and stacked."""
    starts = np.cumsum([0, *(expression.size for expression in expressions)])
    return [
        np.arange(start, start + expression.size).reshape(expression.shape, order="F")
        for start, expression in zip(starts, expressions, strict=False)
    ]
