"""Linear constraints on x that follow from rows with auxiliary variables, or from curved rows.

The local rule bounds x and not the auxiliary variables, so it needs combinations y of those rows with
Bᵀy = 0. One gives μ. More are needed to hold the point on its face, and to shape a kink.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg, sparse

from coneverify.arrays import Array, Mask, unit
from coneverify.certificate.contact import Contact, Scaled
from coneverify.certificate.witness import exact_point, onto_kernel
from coneverify.checker.cone import Block, Form, Geometry
from coneverify.checker.exact import as_integers
from coneverify.checker.fields import Integers
from coneverify.checker.outcome import Rejected
from coneverify.errors import LimitError
from coneverify.search.double_description import generators

_RANK_TOLERANCE = 1e-10
_MAX_FUNCTIONALS = 1500


class Cuts:
    """Combinations of the `chosen` functionals of a contact, one a row, around the given weights."""

    def __init__(self, contact: Contact, weights: Array, chosen: Mask, noise: float) -> None:
        if chosen.sum() > _MAX_FUNCTIONALS:
            raise LimitError(f"more than {_MAX_FUNCTIONALS} active rows have auxiliary variables")
        self._contact, dim = contact, contact.scaled.geometry.dim
        is_scalar = np.ones_like(chosen)
        for group, span in contact.spans():
            is_scalar[span] = group.kind == "nonneg" or group.size == 1
        self._is_firm = chosen & is_scalar & (contact.is_equality | (weights > noise))
        self._is_weak = chosen & is_scalar & ~self._is_firm
        self._is_signed = self._is_firm & ~contact.is_equality
        self._base = weights * (chosen & ~self._is_weak)
        normals = contact.normals.toarray()
        self._on_point, self._on_auxiliary = normals[:, :dim], normals[:, dim:]
        self._noise = noise

    def around_multiplier(self, spread: bool) -> tuple[Array, Array]:
        """Cuts that span the normals of the face, and positive portions that add them up to μ."""
        moves = self._moves() if spread else np.zeros((0, len(self._base)))
        if not len(moves):
            count = int(np.linalg.norm(self._base @ self._on_point) > self._noise)
            return self._base[None][:count], np.ones(count)
        moves = np.vstack([moves, -moves])
        steps = 1 / np.maximum(1.25 * self._drain(moves), 1.0)
        opposite = np.roll(steps, len(steps) // 2)
        return self._base + steps[:, None] * moves, 2 * opposite / (steps + opposite) / len(steps)

    def at_kink(self) -> Array:
        """Cuts that give the other facets through the point."""
        firm, weak = self._on_auxiliary[self._is_firm], self._on_auxiliary[self._is_weak]
        uncancelled = (weak @ linalg.null_space(firm, _RANK_TOLERANCE)).T
        rays = generators(uncancelled / _RANK_TOLERANCE, np.eye(len(weak)) / _RANK_TOLERANCE)[1]
        cuts = np.zeros((len(rays), len(self._base)))
        cuts[:, self._is_weak] = rays * (rays > _RANK_TOLERANCE)
        cuts[:, self._is_firm] = -rays @ weak @ np.linalg.pinv(firm, rtol=_RANK_TOLERANCE)
        cuts += (2 * self._drain(cuts) + 1)[:, None] * self._base
        return np.asarray(cuts[np.linalg.norm(cuts @ self._on_point, axis=1) > _RANK_TOLERANCE])

    def exactly(self, cuts: Array) -> list[Integers]:
        """Integer multipliers of the cone's rows, in K* and with Bᵀy = 0, beside each cut."""
        scaled = self._contact.scaled
        geometry = scaled.geometry
        balanced = cuts @ self._contact.functionals
        multipliers = np.ldexp(balanced, -scaled.exponents)
        if not np.isin(geometry.kinds[balanced.any(axis=0)], ("zero", "nonneg")).all():
            dual = Scaled(_dual_geometry(geometry))
            found = [exact_point(Contact(dual, unit(y)), tight=False) for y in multipliers]
            return [_required(y) for y in found]
        exact = as_integers(multipliers)[0]
        supports, numbers = np.unique(
            (balanced != 0) | (geometry.kinds == "zero"), axis=0, return_inverse=True
        )
        for number, support in enumerate(supports):
            places = np.ix_(numbers.ravel() == number, support)
            columns = scaled.matrix[support][:, geometry.dim :].T
            exact[places] = _required(onto_kernel(geometry.B[support].T, columns, exact[places]))
        return list(exact)

    def _moves(self) -> Array:
        """Changes of the firm weights that keep Bᵀy = 0, with orthonormal effects on x."""
        # Measuring changes against the weights themselves lets the steps be long.
        room = np.where(self._is_signed, np.maximum(self._base, 1e-4), 1.0)[self._is_firm]
        kernel = linalg.null_space((room[:, None] * self._on_auxiliary[self._is_firm]).T, 1e-13)
        changes = room[:, None] * kernel
        _, sizes, mixes = np.linalg.svd(self._on_point[self._is_firm].T @ changes, full_matrices=False)
        kept = sizes > _RANK_TOLERANCE
        moves = np.zeros((kept.sum(), len(self._base)))
        moves[:, self._is_firm] = mixes[kept] @ changes.T / sizes[kept, None]
        return moves

    def _drain(self, moves: Array) -> Array:
        """For each move, the largest share of a positive weight that it uses up."""
        return np.asarray(
            (-moves[:, self._is_signed] / self._base[self._is_signed]).max(axis=1, initial=0)
        )


def _required(found: Integers | None) -> Integers:
    if found is None:
        raise Rejected("no exact cut was found")
    return found


def _dual_geometry(geometry: Geometry) -> Geometry:
    """{y ∈ K* : Bᵀy = 0}, as a cone in which to find exact points."""
    maps = []
    for block in geometry.blocks:
        if block.kind == "psd":
            maps.append(sparse.diags_array(1.0 + np.equal(*np.triu_indices(block.side))))
        elif block.kind == "exp":
            maps.append(sparse.csr_array([[1.0, -1, 0], [-1, 0, 0], [0, 0, 1]]))
        elif block.alpha is not None:  # a little narrower, because the reciprocals are rounded
            maps.append(sparse.diags_array([1 / block.alpha, 1 / (1 - block.alpha), 1 + 2.0**-50]))
        else:
            maps.append(sparse.eye_array(block.size) * (block.kind != "zero"))
    rows = sparse.csr_array(sparse.vstack([sparse.block_diag(maps), geometry.B.T]))
    rows.eliminate_zeros()
    cancelling = [Block("zero", geometry.B.shape[1])] if geometry.B.shape[1] else []
    return Geometry(Form(rows, rows[:, :0], [*geometry.blocks, *cancelling], np.ones(rows.shape[1])))
