"""Linear subspaces."""

from __future__ import annotations

from coneverify.arrays import Matrix
from coneverify.cones.generated import Generated
from coneverify.cones.rows import RowCone, counted


class Subspace(Generated):
    """{Bᵀw}: the span of the rows of B = `basis`, which may be dependent.

    >>> Subspace([[1, 1, 0], [2, 2, 0]]).project([3, 1, 5]).round(12)
    array([2., 2., 0.])
    """

    def __init__(self, basis: Matrix) -> None:
        RowCone.__init__(self, None, basis, ("basis", "basis"))

    def __repr__(self) -> str:
        vectors = counted(self._two_sided, "vector", "vectors")
        return f"Subspace: the span of {vectors} of length {self.ambient_dim}"
