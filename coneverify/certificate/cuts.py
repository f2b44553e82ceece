"""Linear constraints on x that follow from rows with auxiliary variables, or from curved rows.

The local rule bounds x and not the auxiliary variables, so it needs combinations y of those rows with
Bᵀy = 0. One gives μ. More are needed to hold the point on its face, and to shape a kink.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg, sparse

from coneverify.arrays import Array, Mask, unit
from coneverify.certificate.contact import Contact, Scaled
from coneverify.certificate.witness import exact_points, onto_kernel
from coneverify.checker.cone import Block, Form, Geometry
from coneverify.checker.exact import as_integers
from coneverify.checker.fields import Integers
from coneverify.errors import LimitError
from coneverify.search.double_description import generators

_RANK_TOLERANCE = 1e-10
_MAX_FUNCTIONALS = 600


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
        steps = 1 / np.maximum(1.25 * self._drain(moves), 1 / len(moves))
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

    def strictly(self, cuts: Array, deadline: float) -> list[Integers]:
        """Integer multipliers of the cone's rows, in K* and with Bᵀy = 0, beside each cut.

        Rows that a cut leaves out get a trace of weight, which keeps the numbers short.
        """
        dual = Scaled(_dual_geometry(self._contact.scaled))
        balanced = unit(cuts @ self._contact.functionals) if len(cuts) else cuts
        is_shared = not self._contact.groups  # in a polyhedral cone all cuts lie on one face
        batches = [balanced] if is_shared and len(cuts) else balanced[:, None]
        found = [
            y
            for ys in batches
            for y in exact_points(Contact(dual, unit(ys.sum(0))), ys, None, deadline)
        ]
        return [self._unbalanced(y) for y in found]

    def exactly(self, cuts: Array) -> list[Integers]:
        """The same for cuts of linear rows, but with no weight outside each cut's own rows."""
        scaled = self._contact.scaled
        geometry = scaled.geometry
        exact = [self._unbalanced(as_integers(y)[0]) for y in cuts @ self._contact.functionals]
        for y in exact:
            support = (y != 0) | (geometry.kinds == "zero")
            columns = scaled.matrix[support][:, geometry.dim :].T
            y[support] = onto_kernel(geometry.B[support].T, columns, y[support][None])[0]
        return exact

    def _unbalanced(self, multipliers: Integers) -> Integers:
        exponents = self._contact.scaled.exponents
        return np.asarray(multipliers << (exponents.max() - exponents).astype(object))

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


def _dual_geometry(scaled: Scaled) -> Geometry:
    """{y ∈ K* : Bᵀy = 0} for the balanced rows, as a cone in which to find exact points."""
    geometry = scaled.geometry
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
    rows = sparse.csr_array(
        sparse.vstack([sparse.block_diag(maps), scaled.matrix[:, geometry.dim :].T])
    )
    rows.eliminate_zeros()
    cancelling = [Block("zero", geometry.B.shape[1])] if geometry.B.shape[1] else []
    return Geometry(Form(rows, rows[:, :0], [*geometry.blocks, *cancelling], np.ones(rows.shape[1])))
