"""Cones that are given by a conic form, and run on the fastest kernel that fits it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from coneverify.arrays import Array
from coneverify.cones.base import Cone
from coneverify.cones.elimination import simplified
from coneverify.cones.facial_reduction import regularised
from coneverify.cones.form import Block, ConicForm
from coneverify.cones.jacobian import Jacobian

_BLOCK_WORDS = {
    "zero": ("linear equality", "linear equalities"),
    "nonneg": ("linear inequality", "linear inequalities"),
    "soc": ("second-order block", "second-order blocks"),
    "psd": ("semidefinite block", "semidefinite blocks"),
    "exp": ("exponential block", "exponential blocks"),
    "pow": ("power block", "power blocks"),
    "auxiliary": ("auxiliary variable", "auxiliary variables"),
}


class Space(NamedTuple):
    """What the points of a cone look like."""

    shape: tuple[int, ...]
    symmetric: bool = False
    labels: tuple[Hashable, ...] | None = None

    @classmethod
    def of(cls, cone: Cone) -> Space:
        return cls(tuple(cone.shape), cone.symmetric, cone.labels)


class General(Cone):
    """A conic form on flat vectors, projected by the general method."""

    _is_named = False

    def __init__(self, form: ConicForm) -> None:
        self.shape = (form.dim,)
        self._form = form

    @property
    def form(self) -> ConicForm:
        return self._form

    def __repr__(self) -> str:
        return f"Cone: {_in_words(self.form)}"

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self._projector.project_with_trace(batch)


class Described(Cone):
    """The cone of a conic form. Its `engine` is the same set of flat vectors, and does the numerics."""

    def __init__(
        self, form: ConicForm | None, space: Space, engine: Cone | None = None, title: str = "Cone"
    ) -> None:
        self._title = title
        self.shape, self.symmetric, self.labels = space
        self.source = form
        self.given_engine = engine

    @cached_property
    def form(self) -> ConicForm | None:
        if self.source is None:
            return None
        form = simplified(self.source)
        return regularised(form, quick=True) or form

    @cached_property
    def engine(self) -> Cone:
        # Recognition builds on the algebra, whose results are instances of this class.
        from coneverify.cones.recognition import recognise

        if self.given_engine is not None:
            return self.given_engine
        assert self.form is not None
        return recognise(self.form)

    def __repr__(self) -> str:
        form = None if self.given_engine else self.form
        if form and form.blocks == (Block("nonneg", 1),) and not form.auxiliary_dim:
            words = f"Half-space: {_in_words(form)}"
        elif form and not self.engine._is_named:
            words = f"{self._title}: {_in_words(form)}"
        elif self.engine.shape == self.shape:
            return repr(self.engine)
        else:
            words = repr(self.engine)
        if len(self.shape) == 1:
            return words
        points = "symmetric matrices" if self.symmetric else "arrays"
        return f"{words} (read row by row from {points} of shape {self.shape})"

    def rays(self) -> Array | None:
        return self.engine.rays()

    def polar_support_flat(self, batch: Array) -> Array | None:
        return self.engine.polar_support_flat(batch)

    def known_volumes(self) -> Array | None:
        return self.engine.known_volumes()

    def known_dimension(self) -> float | None:
        return self.engine.known_dimension()

    def project_with_trace_flat(self, batch: Array) -> tuple[Array, Array]:
        return self.engine.project_with_trace_flat(batch)

    def _project(self, batch: Array) -> Array:
        return self.engine._project(batch)

    def _derivative(self, y: Array) -> Jacobian:
        return self.engine.derivative_flat(y)


def _in_words(form: ConicForm) -> str:
    counts: Counter[str] = Counter()
    for block in form.blocks:
        counts[block.kind] += block.size if block.is_linear else 1
    counts["auxiliary"] = form.auxiliary_dim
    parts = ", ".join(f"{n} {_BLOCK_WORDS[kind][n > 1]}" for kind, n in counts.items() if n)
    return f"vectors of length {form.dim} under {parts}"
