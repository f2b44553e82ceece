"""The matrix X, centred and scaled so that no proof depends on its shift or size."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from flint import arb
from scipy import sparse

from coneverify.checker.ball import Ball


def centred(X: Any) -> tuple[Any, float, int]:
    """(X − shift·I)/2^exponent with its shift and exponent; the largest entry has size 1/2 to 1."""
    diagonal = X.diagonal()
    low, high = float(diagonal.min()), float(diagonal.max())
    shift = low if low == high else low / 2 + high / 2
    if sparse.issparse(X):
        matrix = sparse.csr_array(X - shift * sparse.eye_array(len(diagonal)))
        entries = matrix.data
    else:
        matrix = entries = X.copy()
        np.fill_diagonal(matrix, diagonal - shift)
    exponent = math.frexp(max(entries.max(initial=0), -entries.min(initial=0)) or shift)[1]
    # Two factors, because one power of two may not be a float.
    for part in (exponent,) if abs(exponent) < 1000 else (exponent // 2, exponent - exponent // 2):
        entries *= 2.0**-part
    return matrix, shift, exponent


def symmetrised(X: Any) -> Any:
    """The matrix that a certificate is about, for an X that is symmetric up to rounding."""
    halves = X / 2
    return halves + halves.T


class Objective:
    """The rules work with `matrix` = (X − shift·I)/scale, and with values in its units."""

    def __init__(self, X: Any) -> None:
        self.X = sparse.csr_array(X) if sparse.issparse(X) else X
        matrix, self.shift, self.exponent = centred(self.X)
        self.scale = arb(2) ** self.exponent
        # Only the diagonal is rounded; other entries can at worst underflow.
        error = Ball.rounded(matrix.diagonal()).radius * 2 + arb(2.0**-1020) * X.shape[0]
        self.matrix = Ball(matrix.toarray() if sparse.issparse(matrix) else matrix, error)

    def quotient(self, vector: Ball) -> arb:
        """The Rayleigh quotient of `matrix` at a column."""
        return (vector.T @ (self.matrix @ vector)).scalar() / (vector.T @ vector).scalar()

    def to_user_units(self, value: arb) -> arb:
        return value * self.scale + self.shift

    def from_user_units(self, value: float) -> arb:
        return (arb(value) - self.shift) / self.scale

    def rounding(self) -> arb:
        """How far a stated value or multiplier may be from the true one, in units of `matrix`."""
        return (self._size() * self.spread() + self._offset()) * 2.0**-48

    def flatness(self) -> arb:
        """The curvature, in units of `matrix`, that counts as zero to within rounding."""
        return (self._size() ** 2 * self.spread() + self._offset()) * 2.0**-46

    def _size(self) -> int:
        return int(self.X.shape[0]) + 8

    def spread(self) -> arb:
        """max(1, ‖matrix‖), in the Frobenius norm."""
        return self.matrix.mid_norm.max(arb(1))

    def _offset(self) -> arb:
        """The shift, and the spacing of subnormal floats, against which X itself was rounded."""
        return (abs(arb(self.shift)) + arb(2.0**-1022) * self._size()) / self.scale
