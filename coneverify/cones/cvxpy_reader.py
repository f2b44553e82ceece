"""Read a cone from CVXPY constraints."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from coneverify.arrays import Indices, Sparse, real_array
from coneverify.cones.base import Cone
from coneverify.cones.constraints import join, split, tidy
from coneverify.cones.cvxpy_lowering import Lowering, Piece, attribute_pieces
from coneverify.cones.described import Described, Space
from coneverify.cones.form import ConicForm, triangle_metric
from coneverify.errors import InputError, NotAConeError

_SKEW_ROUNDING = 1e-12
_LONGEST_NAME = 200
_ATOM_NAMES = {"Pnorm": "norm", "Power": "power", "GeoMean": "geo_mean"}

Source = tuple[int, Any, cp.Variable]
"""A constraint's place in the user's list and the constraint, or −1 and a variable; and then x."""


def read_cone(x: cp.Variable, constraints: Iterable[cp.Constraint]) -> Cone:
    """The closure of the set of values of `x`; parameters are fixed at their present values."""
    if not isinstance(x, cp.Variable):
        raise InputError(
            f"x must be a CVXPY Variable, not a {type(x).__name__}; tie a new variable to an "
            "expression with `==`"
        )
    if isinstance(constraints, cp.Constraint):
        constraints = [constraints]
    if not isinstance(constraints, Iterable):
        raise InputError(f"constraints must be a list of CVXPY constraints, not {constraints!r}")
    with warnings.catch_warnings(action="ignore"):
        form = read_form(x, list(constraints))
    return Described(form, Space(tuple(map(int, x.shape)), _is_symmetric(x) and x.ndim == 2))


def read_form(x: cp.Variable, constraints: list[cp.Constraint]) -> ConicForm:
    """The constraints as they stand, before any simplification."""
    lowering = Lowering()
    point = lowering.copy(x)
    pieces: dict[Piece, Source] = {}
    for place, constraint in enumerate(constraints):
        with _naming(source := (place, constraint, x)):
            pieces |= dict.fromkeys(lowering.pieces(constraint), source)
    expressions = [e for piece in pieces for e in (*piece.expressions, piece.scale) if e is not None]
    variables = {v.id: v for expression in (point, *expressions) for v in expression.variables()}
    if constraints and not any(v is point for e in expressions for v in e.variables()):
        raise InputError(f"no constraint mentions x ({x.name()}); is it the right variable?")
    for variable in variables.values():
        pieces |= dict.fromkeys(attribute_pieces(variable), (-1, variable, x))
    if _is_symmetric(point) and point.ndim > 2:
        pieces[lowering.pieces(x == cp.swapaxes(x, -1, -2))[0]] = (-1, x, x)
    columns = _columns(list(variables.values()))
    dim = int(columns[point.id].max()) + 1
    metric = triangle_metric(x.shape[0]) if dim < x.size else np.ones(dim)
    if not pieces:
        return ConicForm.of(sparse.csr_array((0, dim)), [], metric=metric)
    matrix, starts = _coefficients(pieces, columns)
    rows = np.concatenate([start + piece.rows for piece, start in zip(pieces, starts, strict=False)])
    mirror = np.concatenate(
        [s + (p.rows if p.mirror is None else p.mirror) for p, s in zip(pieces, starts, strict=False)]
    )
    skew = matrix[mirror] - matrix[rows]
    data = matrix[rows] + skew / 2
    blocks = [block for piece in pieces for block in piece.blocks]
    form = ConicForm.of(data[:, :dim], blocks, data[:, dim:], metric)
    if skew.count_nonzero():
        _check_skew_parts(form, data, skew, pieces)
    return form


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    """Put the constraint's name on whatever goes wrong with it."""
    try:
        yield
    except (ValueError, TypeError, NotImplementedError) as error:
        place, culprit, x = source
        text = as_written(str(culprit), x)
        text = text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
        fault = type(error) if isinstance(error, InputError) else InputError
        name = f"constraints[{place}]" if place >= 0 else "the variable"
        raise fault(f"Cannot use {name} ({text}): {as_written(str(error), x)}") from None


def as_written(text: str, x: cp.Variable) -> str:
    """CVXPY's text for an expression, with its internal names replaced by those that users write."""
    names = {f"var{x.id}": "x"}
    text = re.sub(r"\bvar\d+\b", lambda found: names.setdefault(found[0], f"u{len(names)}"), text)
    text = re.sub(r"Promote\(([^(),]+), \([\d, ]*\)\)", r"\1", text)
    text = re.sub(r"\bSum\(([^(),]+), None, False\)", r"sum(\1)", text)
    for pattern, name in _ATOM_NAMES.items():
        text = re.sub(rf"\b{pattern}(Approx)?\(", f"{name}(", text)
    return text


def _is_symmetric(variable: cp.Variable) -> bool:
    return any(variable.attributes[name] for name in ("symmetric", "PSD", "NSD"))


def _columns(variables: list[cp.Variable]) -> dict[int, Indices]:
    """The column of each entry of each variable, row by row; a symmetric pair shares one."""
    columns, start = {}, 0
    for variable in variables:
        index = np.arange(variable.size).reshape(variable.shape)
        if _is_symmetric(variable) and (variable.ndim == 2 or start):
            index = np.unique(np.minimum(index, index.swapaxes(-1, -2)), return_inverse=True)[1]
        columns[variable.id] = start + index.reshape(variable.shape)
        start += int(index.max()) + 1
    return columns


def _coefficients(pieces: dict[Piece, Source], columns: dict[int, Indices]) -> tuple[Sparse, Indices]:
    """The matrix of all the expressions, and the row at which each piece starts.

    Every variable becomes a selection from one plain vector, so CVXPY has no columns to rearrange.
    """
    width = max(int(index.max()) for index in columns.values()) + 1
    stack = cp.Variable(width)
    selections = {key: _selection(stack, index) for key, index in columns.items()}

    def plain(node: Any) -> Any:
        if isinstance(node, cp.Variable):
            return selections[node.id]
        return cp.Constant(node.value) if node.is_constant() else node.copy([*map(plain, node.args)])

    equations = []
    for piece, source in pieces.items():
        with _naming(source):
            for expression in map(plain, piece.expressions):
                for constant in expression.constants():
                    value = constant.value
                    real_array(value.data if sparse.issparse(value) else value, "its data")
                equations.append(cp.Zero(expression))
    problem = cp.Problem(cp.Minimize(stack[0]), equations)
    data = problem.get_problem_data(cp.SCS, canon_backend=cp.SCIPY_CANON_BACKEND)[0]
    # The solver's rows are b − Ax ∈ K, and for equations CVXPY negates them once more.
    matrix, constants = sparse.csr_array(data["A"]), -data["b"]
    starts = np.cumsum([0, *(sum(e.size for e in piece.expressions) for piece in pieces)])
    if matrix.shape != (starts[-1], width):
        raise InputError("CVXPY added rows or variables of its own, so the constraints cannot be read")
    scale_columns = np.zeros(constants.size, dtype=np.intp)
    for (piece, source), start, stop in zip(pieces.items(), starts, starts[1:], strict=False):
        if piece.scale is not None:
            scale_columns[start:stop] = columns[piece.scale.id].item()
        elif constants[start:stop].any():
            with _naming(source):
                raise NotAConeError(
                    "it is not homogeneous: its conic form has a nonzero constant, so it may not "
                    "describe a cone. Multiply constants by a variable, or use atoms that scale with "
                    "x: norm in place of sum_squares, or quad_over_lin, rel_entr and perspective"
                )
    matrix += sparse.csr_array((constants, (np.arange(constants.size), scale_columns)), matrix.shape)
    return matrix, starts


def _selection(stack: cp.Variable, index: Indices) -> cp.Expression:
    if index.shape == stack.shape:
        return stack
    if index.ndim == 1:
        return stack[index[0] : index[-1] + 1]
    order = index.ravel(order="F")
    picks = sparse.csr_array(
        (np.ones(order.size), order, np.arange(order.size + 1)), (order.size, stack.size)
    )
    return cp.reshape(picks @ stack, index.shape, order="F")


def _check_skew_parts(form: ConicForm, data: Sparse, skew: Sparse, pieces: dict[Piece, Source]) -> None:
    """Refuse a matrix inequality on a matrix that the equalities do not make symmetric."""
    linear = tidy(c for c in split(form) if c.block.is_linear)
    whole = join(linear, np.ones(data.shape[1]))
    equalities = whole.A[whole.rows_of("zero")]
    equalities.data /= np.repeat(abs(equalities).max(axis=1).toarray(), np.diff(equalities.indptr))
    stop = 0
    for piece, source in pieces.items():
        rows = slice(stop, stop := stop + piece.rows.size)
        if piece.mirror is None:
            continue
        part = skew[rows]
        sizes = abs(data[rows]).max(axis=0).toarray().ravel()
        part.data[np.abs(part.data) <= _SKEW_ROUNDING * sizes[part.indices]] = 0.0
        if not part.count_nonzero():
            continue
        # A generic combination of rows lies in a subspace only if they all do.
        probe = np.random.default_rng(0).standard_normal(part.shape[0]) @ part / abs(part).max()
        if equalities.shape[0]:
            fit = lsmr(equalities.T, probe, atol=1e-15, btol=1e-15, maxiter=10 * probe.size)[0]
            probe = probe - equalities.T @ fit
        if np.abs(probe).max() > 1e-10:
            with _naming(source):
                raise InputError(
                    "its matrix need not be symmetric, and CVXPY would leave the skew part free. "
                    "Declare the variable symmetric=True, add Z == Z.T, or write (Z + Z.T) / 2 >> 0"
                )
