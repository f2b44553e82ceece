"""Cones given by linear inequalities."""

from __future__ import annotations

from coneverify.arrays import Matrix
from coneverify.cones.base import Cone
from coneverify.cones.form import ConicForm
from coneverify.cones.rows import RowCone, counted


class Polyhedral(RowCone):
    """{x : Ax ≥ 0, Ex = 0}, for dense or sparse A and E = `equalities`.

    Rows may have any scale, and be zero, repeated or dependent. A row that is within rounding
    (about 1e-14 of its length) of the span of others is projected as if it lay in that span.

    >>> Polyhedral([[1, 0, 0], [-1, 1, 0]], equalities=[[0, 0, 1]]).project([3, 1, -2])
    array([2., 2., 0.])
    """

    _generates = False

    def __init__(self, A: Matrix, equalities: Matrix | None = None) -> None:
        super().__init__(A, equalities, ("A", "equalities"))

    def __repr__(self) -> str:
        rules = counted(self._one_sided, "linear inequality", "linear inequalities")
        if self._two_sided.shape[0]:
            rules += " and " + counted(self._two_sided, "equality", "equalities")
        return f"Polyhedral: vectors of length {self.ambient_dim} under {rules}"

    @property
    def form(self) -> ConicForm:
        return self._inequality_form

    def dual(self) -> Cone:
        from coneverify.cones.generated import Generated

        return Generated(self._one_sided, self._two_sided)
