"""The inequality that a second-order or PSD block contributes to the local rule.

Both say that a symmetric matrix Z = S + ζ is PSD, where S belongs to p and ζ is linear in d: for a
second-order block Z is the arrow matrix. With a multiplier Y = LLᵀ and any Q with QᵀZQ ⪯ I,

    ⟨Y, ζ⟩ ≥ (1 − θ)‖QᵀζL‖² − ⟨Y, S⟩/θ      for 0 < θ < 1.
"""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from coneverify.checker.ball import Ball, Product, float_above
from coneverify.checker.cone import Block, Geometry, Member, symmetric_positions
from coneverify.checker.exact import as_floats, as_integers, bits
from coneverify.checker.fields import Dense, Index, Integers, Record
from coneverify.checker.outcome import BYTE, Meter, expect, limit, require

MAX_ORDER = 5000


class CurvedMultiplier(Record, frozen=True):
    """Y = LLᵀ for the block with this number, whose rows are scaled to a largest entry of 1/2 to 1."""

    block: Index
    factor: Dense


class Apex(Record, frozen=True):
    """A multiplier c for z₀² ≥ ‖z₁…‖², in a second-order block that is at its apex."""

    block: Index
    weight: float


def apex_term(geometry: Geometry, member: Member, apex: Apex, reach: float) -> tuple[Product, arb]:
    """H and κ. With z = s + ζ and J = diag(1, −1, …), −⟨ζ, Jζ⟩ ≤ ‖s‖(‖s‖ + 2‖ζ‖)."""
    block, rows = next(islice(geometry.spans(), apex.block, None), (None, slice(0)))
    is_usable = block is not None and block.kind == "soc" and geometry.is_direct[rows].all()
    require(is_usable, "an apex needs a second-order block on x alone")
    require(apex.weight >= 0, "the weight of an apex is negative")
    scaled, exponents = geometry.direct
    matrix, slack = Ball.rounded(scaled[rows], geometry.roundings), member.slack[rows]
    size = arb(int(slack @ slack)).sqrt() * member.slack_scale / arb(2) ** int(exponents[rows.start])
    flipped = sparse.diags_array(np.where(np.arange(len(slack)), 1.0, -1.0)) @ matrix.mid
    deficit = size * (size + 2 * matrix.norm() * reach) * apex.weight
    return (matrix, Ball(flipped, matrix.radius) * (arb(apex.weight) / 2)), deficit


def embedding(block: Block) -> tuple[int, Any]:
    """The order of a block's matrix, and the sparse 0-1 map from its rows to the matrix's entries."""
    order = block.side if block.kind == "psd" else block.size
    limit(order <= MAX_ORDER, f"a curved block is past the limit of order {MAX_ORDER}")
    if block.kind == "psd":
        entries, rows = np.arange(order**2), symmetric_positions(order).ravel()
    else:
        rest = np.arange(1, order)
        entries = np.r_[np.arange(order) * (order + 1), rest, rest * order]
        rows = np.r_[np.zeros(order, dtype=int), rest, rest]
    return order, sparse.csr_array((np.ones(len(rows)), (entries, rows)), (order**2, block.size))


class CurvedNormal:
    """The vector μ with ⟨μ, x⟩ = ⟨LLᵀ, Z(x)⟩, which is not negative on the cone."""

    def __init__(
        self, geometry: Geometry, block: Block, rows: slice, factor: Dense, meter: Meter
    ) -> None:
        is_usable = block.kind in ("soc", "psd") and geometry.is_direct[rows].all()
        require(is_usable, "a curved multiplier needs a second-order or PSD block on x alone")
        order, self.embed = embedding(block)
        expect(len(factor) == order >= factor.shape[1] >= 1, "a factor does not fit its block")
        scaled, exponents = geometry.direct
        dense, stored = factor.size * max(geometry.dim, order), int(scaled[rows].nnz)
        meter.spend(order**3 // 2 + dense * (20 * BYTE + geometry.dim // 8) + stored * geometry.dim)
        self.block, self.rows, self.factor = block, rows, factor
        self.matrix = Ball.rounded(scaled[rows], geometry.roundings)
        self.exponent = int(exponents[rows.start])
        spread = Ball(sparse.kron(sparse.eye_array(order), factor.T, format="csr")) @ Ball(self.embed)
        product = spread @ self.matrix
        self.times_factor = Ball(product.mid.toarray(), product.radius)
        """Row (i, j) takes x to entry (i, j) of Z(x)·L."""
        self.weights, power = _row_weights(self.embed, factor, meter)
        self.weight_scale = arb(2) ** power
        """⟨LLᵀ, Z⟩ is exactly ⟨weights, z⟩·weight_scale."""
        floats, size = as_floats(self.weights)
        self.vector = self.matrix.T @ Ball.rounded(floats[:, None]) * arb(2) ** (power + size)


class CurvedTerm:
    """The block's part of κ and H at one point."""

    def __init__(self, normal: CurvedNormal, member: Member) -> None:
        embed, matrix, order = normal.embed, normal.matrix, len(normal.factor)
        self._times_factor = normal.times_factor
        slack, scale = member.slack[normal.rows], member.slack_scale / arb(2) ** normal.exponent
        # ⟨Y, S⟩ nearly cancels, so it is summed exactly.
        self._overlap = arb(int(normal.weights @ slack)) * normal.weight_scale * scale
        floats, size = as_floats(slack)
        at_point = Ball.rounded((embed @ floats).reshape(order, order)) * (scale * arb(2) ** size)
        self._eigenvalues, vectors = np.linalg.eigh(at_point.mid)
        self._vectors = Ball(vectors)
        rotated = self._vectors.T @ (at_point @ self._vectors)
        self._slack_error = (rotated - Ball(np.diag(self._eigenvalues))).norm()
        self._vector_norm = 1 + (self._vectors.T @ self._vectors - Ball(np.eye(order))).norm()
        # ‖ζ‖ ≤ ‖ζ‖_F for a PSD block, and ‖ζ‖ ≤ √2‖Ad‖ for an arrow matrix.
        counts = embed.sum(axis=0) if normal.block.kind == "psd" else np.full(order, 2.0)
        self._stretch = _row_sum_norm(matrix.T @ (Ball(sparse.diags_array(counts)) @ matrix)).sqrt()

    def deficit(self, reach: float) -> arb:
        return 2 * self._overlap / _share(reach)

    def curvature(self, reach: float) -> Product:
        # VᵀZV ⪯ diag(eigenvalues + room), so Q = V·diag(eigenvalues + room)^(−1/2) will do.
        room = float_above(self._slack_error + self._stretch * reach * self._vector_norm)
        scales = (1 - 2.0**-49) / np.sqrt(np.maximum(self._eigenvalues, 0) + room)
        order, product = len(scales), self._times_factor
        rotated = self._vectors.T @ Ball(product.mid.reshape(order, -1), product.radius)
        scaled = Ball.rounded(scales[:, None] * rotated.mid, 1, rotated.radius * float(scales.max()))
        factor = Ball(scaled.mid.reshape(product.mid.shape), scaled.radius)
        return factor, factor * (1 - _share(reach))


def _share(reach: float) -> arb:
    """θ."""
    return arb(min(reach, 1.0) / 4)


def _row_weights(embed: Any, factor: Dense, meter: Meter) -> tuple[Integers, int]:
    """The entries of LLᵀ, added up by the row of the block that they meet, as integers times 2ᵉ."""
    integers, exponent = as_integers(factor)
    meter.spend(embed.nnz * factor.shape[1] * (BYTE // 4) * (200 + bits(integers)))
    entries, sources = embed.tocoo().coords
    rows, columns = np.divmod(entries, len(factor))
    weights = np.zeros(embed.shape[1], dtype=object)
    np.add.at(weights, sources, (integers[rows] * integers[columns]).sum(axis=1))
    return weights, 2 * exponent


def _row_sum_norm(symmetric: Ball) -> arb:
    """An upper bound on the spectral norm of a symmetric matrix."""
    sums = Ball(abs(symmetric.mid)) @ Ball(np.ones((symmetric.mid.shape[0], 1)))
    spill = symmetric.radius * arb(symmetric.mid.shape[0]).sqrt()
    return (arb(float(sums.mid.max())) + sums.radius + spill).upper()
