"""The directional derivative f′(x; w) of a CVXPY expression, as a DCP expression in w."""

from __future__ import annotations

import warnings
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.atom import Atom
from scipy import sparse

from coneverify.arrays import Array, Mask, dense, real_array
from coneverify.cones.norm_descent import RANK_ROUNDING
from coneverify.errors import InputError

_TIE_ROUNDING = 1e-13
_CLEAR_DESCENT = 1e-6
_SMOOTH = {
    *("Power", "GeoMean", "QuadForm", "quad_over_lin", "MatrixFrac", "HuberAtom", "huber", "exp"),
    *("log", "log1p", "log_sum_exp", "logistic", "entr", "kl_div", "rel_entr", "xexp"),
}


def descent_constraints(f: cp.Expression, point: Array, w: cp.Variable) -> list[cp.Constraint]:
    """f′(point; w) ≤ 0: the closed descent cone, unless the point minimises a curved f."""
    chain = _Chain(point, w)
    with warnings.catch_warnings(action="ignore"):
        slope = chain.follow(f)[1]
        if slope is None:
            return []
        if chain.is_curved and not _descends(slope, w):
            raise InputError(
                "`at` minimises f, or nearly so, and there the slope of a curved function does not "
                "determine its descent cone"
            )
    return [slope <= 0]


def _descends(slope: cp.Expression, w: cp.Variable) -> bool:
    probe, scale = np.random.default_rng(0).standard_normal(w.shape), 0.0
    for w.value in (probe, -probe):
        scale += float(np.abs(slope.value).item())
    if slope.is_affine() or not scale:
        return scale > 0
    problem = cp.Problem(cp.Minimize(slope / scale), [cp.abs(w) <= 1])
    return bool(problem.solve(cp.CLARABEL) < -_CLEAR_DESCENT)


class _Chain:
    """The chain rule. Slopes are vectors, flattened by columns, and None for a constant."""

    def __init__(self, point: Array, w: cp.Variable) -> None:
        self.point, self.w = point, w
        self.is_curved = False

    def follow(self, node: cp.Expression) -> tuple[Array, Any]:
        if isinstance(node, cp.Variable):
            return self.point, cp.vec(self.w, order="F")
        if not node.variables():
            if node.value is None:
                raise InputError(f"a parameter in {node} has no value")
            return real_array(dense(node.value), "the data of f"), None
        if not isinstance(node, Atom):
            raise _unsupported(node)
        values, slopes = zip(*map(self.follow, node.args), strict=True)
        local = node.copy([_standing_at(*pair) for pair in zip(values, slopes, strict=True)])
        if not np.isfinite(value := np.reshape(dense(local.value), node.shape)).all():
            raise InputError(f"`at` is outside the domain of {node}")
        names = {kind.__name__ for kind in type(node).__mro__}
        if isinstance(node, AffAtom) or names & _SMOOTH:
            return value, self._smooth(local, slopes)
        if names & {"maximum", "minimum"}:
            return value, _elementwise_extreme(node, value, values, slopes)
        return value, self._kinked(node, values[0], slopes[0])

    def _smooth(self, local: Atom, slopes: tuple[Any, ...]) -> cp.Expression:
        if not isinstance(local, AffAtom):
            self.is_curved = True
            if any(c.variables() and not np.all(c.expr.value < 0) for c in local.domain):
                raise InputError(f"`at` is not interior to the domain of {type(local).__name__}")
        gradients, total = local.grad, 0
        for argument, slope in zip(local.args, slopes, strict=True):
            if slope is not None:
                gradient = gradients[argument]
                if gradient is None:
                    raise _unsupported(local)
                jacobian = sparse.csr_array(gradient.reshape(slope.size, local.size).T)
                total = total + jacobian @ slope
        return total

    def _kinked(self, node: Atom, z: Array, dz: cp.Expression) -> cp.Expression:
        if isinstance(node, cp.normNuc | cp.sigma_max):
            self.is_curved |= bool(z.any())
            return _spectral(node, z, cp.reshape(dz, z.shape, order="F"))
        flat = z.ravel(order="F")
        # A value that was computed may miss a zero or a tie by rounding; the point itself does not.
        noise = 0.0 if isinstance(node.args[0], cp.Variable) else _TIE_ROUNDING * np.abs(flat).max()
        if isinstance(node, cp.abs | cp.norm1):
            zero = np.abs(flat) <= noise
            each = cp.multiply(np.sign(flat) * ~zero, dz)
            if zero.any():
                each = each + _scatter(zero) @ cp.abs(dz[zero])
            return each if isinstance(node, cp.abs) else _fibres(node, z) @ each
        fibres = _fibres(node, z)
        parts = np.split(fibres.indices, fibres.indptr[1:-1])
        slopes = [self._reduction(node, flat[part], dz[part], noise) for part in parts]
        return cp.hstack(slopes)

    def _reduction(self, node: Atom, z: Array, dz: cp.Expression, noise: float) -> cp.Expression:
        if isinstance(node, cp.max):
            return cp.max(dz[z >= z.max() - noise])
        if isinstance(node, cp.min):
            return cp.min(dz[z <= z.min() + noise])
        if isinstance(node, cp.sum_largest) and node.k == int(node.k) <= z.size:
            cut = np.sort(z)[-int(node.k)]
            above = z > cut + noise
            tied = cp.sum_largest(dz[np.abs(z - cut) <= noise], int(node.k) - int(above.sum()))
            return above.astype(float) @ dz + tied
        is_norm = isinstance(node, cp.Pnorm) and node.p > 1
        if not (is_norm or isinstance(node, cp.norm_inf)):
            raise _unsupported(node)
        largest = np.abs(z).max()
        if largest <= noise:
            return cp.pnorm(dz, node.original_p if is_norm else np.inf)
        if not is_norm:
            top = np.abs(z) >= largest - noise
            return cp.max(cp.multiply(np.sign(z[top]), dz[top]))
        self.is_curved = True
        p = float(node.original_p)
        return np.sign(z) * (np.abs(z / largest) / np.linalg.norm(z / largest, p)) ** (p - 1) @ dz


def _standing_at(value: Array, slope: Any) -> cp.Expression:
    return cp.Constant(value) if slope is None else cp.Variable(value.shape, value=value)


def _scatter(chosen: Mask) -> Any:
    return sparse.eye_array(chosen.size, format="csc")[:, chosen]


def _fibres(node: Atom, z: Array) -> Any:
    """A 0/1 matrix whose rows mark the entries that each output of a reduction is taken over."""
    axis = getattr(node, "axis", None)
    collapsed = np.sum(z, axis=axis, keepdims=True)
    output = np.broadcast_to(np.arange(collapsed.size).reshape(collapsed.shape, order="F"), z.shape)
    return sparse.csr_array((np.ones(z.size), (output.ravel(order="F"), np.arange(z.size))))


def _elementwise_extreme(
    node: Atom, value: Array, values: tuple[Array, ...], slopes: tuple[Any, ...]
) -> cp.Expression:
    """Each entry follows the arguments that attain it; one that does stands in for the others."""
    noise = _TIE_ROUNDING * max(np.abs(z).max() for z in values)
    attains = np.array([(np.abs(z - value) <= noise).ravel(order="F") for z in values])
    spread = [
        cp.Constant(np.zeros(value.size))
        if dz is None
        else dz[np.broadcast_to(np.arange(z.size).reshape(z.shape, order="F"), value.shape).ravel("F")]
        for z, dz in zip(values, slopes, strict=True)
    ]
    stacked, entries = cp.hstack(spread), np.arange(value.size)
    choices = np.where(attains, np.arange(len(values))[:, None], attains.argmax(axis=0))
    return type(node)(*(stacked[choice * value.size + entries] for choice in choices))


def _spectral(node: Atom, Z: Array, dZ: cp.Expression) -> cp.Expression:
    U, values, Vt = np.linalg.svd(Z)
    noise = RANK_ROUNDING * values[0]
    if not Z.any():
        slope = type(node)(dZ)
    elif isinstance(node, cp.sigma_max):
        top = np.flatnonzero(values >= values[0] - noise)
        corner = U[:, top].T @ dZ @ Vt[top].T
        slope = cp.lambda_max((corner + corner.T) / 2)
    else:
        rank = int(np.sum(values > noise))
        slope = cp.sum(cp.multiply(U[:, :rank] @ Vt[:rank], dZ))
        if rank < values.size:
            slope += cp.normNuc(U[:, rank:].T @ dZ @ Vt[rank:].T)
    return cp.vec(slope, order="F")


def _unsupported(node: cp.Expression) -> InputError:
    return InputError(
        f"the descent cone cannot be found exactly: no rule gives the slope of {type(node).__name__}"
    )
