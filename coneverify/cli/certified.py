"""The problem that `verify` is given, with its coordinates in the certificate's order."""

from __future__ import annotations

from argparse import Namespace
from itertools import pairwise

from coneverify.arrays import Matrix
from coneverify.checker.document import read
from coneverify.checker.outcome import Malformed, Unsupported
from coneverify.cli import problem
from coneverify.cli.cone_choice import ConeChoice
from coneverify.cones.base import Cone
from coneverify.errors import InputError
from coneverify.files.matching import order
from coneverify.labels import Labels


def load_as_certified(options: Namespace) -> tuple[Matrix, Cone | None]:
    """The values of `--matrix`, and the cone if one is given."""
    cone = None
    if options.cone:
        X, _, cone = problem.load(options, None)
    else:
        X = problem.load_matrix(options, options.dim)
    labels = _certified_labels(options.certificate) if X.labels else None
    if labels is None or len(labels) != X.values.shape[0]:
        return X.values, cone
    index = order(X.labels, labels, options.matrix, "the certificate")
    if index is None or index == sorted(index):
        return X.values, cone
    if cone is not None:
        rows = _inequalities(cone, index)
        cone, _ = ConeChoice(options.cone, options.dim).build(len(index), labels)
        if rows is None or rows != _inequalities(cone, sorted(index)):
            raise InputError(
                f"the certificate has the labels of {options.matrix} in another order, "
                "and the cone may depend on the order"
            )
    return X.values[index][:, index], cone


def _certified_labels(certificate: str) -> Labels | None:
    try:
        return tuple(read(certificate).problem.labels or ()) or None
    except (Malformed, Unsupported):  # the checker will say so
        return None


def _inequalities(cone: Cone, columns: list[int]) -> set[tuple[bytes, bytes]] | None:
    """The rows of a cone Ax ≥ 0 with its coordinates rearranged, or None for any other cone."""
    form = cone.form
    if form is None or form.B.shape[1] or any(block.kind != "nonneg" for block in form.blocks):
        return None
    A = form.A[:, columns].tocsr().sorted_indices()
    places = A.indices.astype(int)
    return {(places[i:j].tobytes(), A.data[i:j].tobytes()) for i, j in pairwise(A.indptr)}
