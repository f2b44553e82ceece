"""The cone that the `--cone` options describe, sized and ordered to suit the data."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

from coneverify import cones
from coneverify.cli.script import run_script
from coneverify.cli.spec import ConeSpec
from coneverify.cones.base import Cone
from coneverify.cones.names import cone_by_name, family_of
from coneverify.errors import InputError, LimitError
from coneverify.files import read_graph, read_rows
from coneverify.files.matching import order
from coneverify.files.source import MAX_SIDE
from coneverify.labels import Labels


class ConeChoice:
    """A cone of the user's own fixes the coordinates; the others follow the data."""

    def __init__(self, specs: Sequence[ConeSpec], dim: int | None) -> None:
        self._specs = specs
        self._scripts = {spec: run_script(spec) for spec in specs if spec.kind == "script"}
        fixed = [cone for cone in self._scripts.values() if isinstance(cone, Cone)]
        self.size = dim or next((cone.ambient_dim for cone in fixed), None)
        self.shape = next((cone.shape for cone in fixed), None)
        is_psd = any(spec.kind == "catalogue" and family_of(spec.name) == "psd" for spec in specs)
        self.has_matrix_points = is_psd or len(self.shape or ()) > 1

    def build(self, size: int | None, labels: Labels | None) -> tuple[Cone, Labels | None]:
        """The intersection, and the labels in the order of its coordinates."""
        parts: list[Cone] = []
        # Scripts first, as they cannot be reordered; the catalogue last, as it needs a size.
        for spec in sorted(self._specs, key=lambda spec: (spec.kind != "script", not spec.file)):
            part, labels = self._part(spec, size, labels, may_reorder=not parts)
            if size not in (None, part.ambient_dim):
                raise InputError(
                    f"the cone of {spec.file} has dimension {part.ambient_dim}, but {size} is needed"
                )
            size = part.ambient_dim
            if size > MAX_SIDE:
                raise LimitError(f"the dimension {size:,} is above the limit of {MAX_SIDE:,}")
            parts.append(part)
        return reduce(operator.and_, parts), labels

    def _part(
        self, spec: ConeSpec, size: int | None, labels: Labels | None, may_reorder: bool
    ) -> tuple[Cone, Labels | None]:
        if spec.kind == "catalogue":
            return cone_by_name(spec.name, size), labels
        if spec.kind == "script":
            found = self._scripts[spec]
            cone = found if isinstance(found, Cone) else found(size)
            return cone, (cone.labels or labels) if may_reorder else labels
        if not spec.file:
            raise InputError(f"the cone {spec.kind!r} needs a file, as in {spec.kind}:FILE.csv")
        if spec.kind == "order":
            graph = read_graph(spec.file, size, labels)
            cone = cones.Order(graph, nodelist=list(graph))
            return cone, labels or cone.labels
        rows = read_rows(spec.file, size)
        index = order(rows.labels, labels, spec.file, "the data")
        family = {
            "polyhedral": cones.Polyhedral,
            "generated": cones.Generated,
            "subspace": cones.Subspace,
        }
        return family[spec.kind](
            rows.values if index is None else rows.values[:, index]
        ), labels or rows.labels
