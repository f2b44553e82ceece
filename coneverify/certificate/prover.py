"""Building proofs about one point. Only what the checker accepts is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import msgspec
import numpy as np

from coneverify.arrays import Array, unit
from coneverify.certificate.contact import Contact, Scaled
from coneverify.certificate.local_proof import LocalSearch
from coneverify.certificate.multipliers import Decomposition
from coneverify.certificate.witness import exact_point
from coneverify.checker.bound import BoundProof
from coneverify.checker.claims import Established, Examination
from coneverify.checker.document import Problem, Proof
from coneverify.checker.fields import Integers
from coneverify.checker.local import Multipliers
from coneverify.checker.outcome import Rejected, Unsupported, require
from coneverify.errors import AccuracyError, LimitError
from coneverify.optimality.quadratic import Quadratic
from coneverify.optimality.second_order import SecondOrder

_NO_PROOF = (Rejected, Unsupported, AccuracyError, LimitError, np.linalg.LinAlgError)
_SMALL_MARGIN = 1e-4


class Prover:
    """Collects accepted parts of a proof in `proof`, and what they show in `established`."""

    def __init__(self, quadratic: Quadratic, problem: Problem, point: Array, deadline: float) -> None:
        self._quadratic, self._point, self._deadline = quadratic, point, deadline
        self.examination = Examination(problem, point)
        self.proof, self.established = Proof(), Established()
        self.hint: Array | None = None
        """After a failure at a kink, a direction whose margin may be below the one assumed."""

    def outside(self) -> bool:
        """Prove that the point, which is the candidate, is more than `tol` outside the cone."""
        return self._submit(lambda: iter([Proof(separation=self._separation())]))

    def better(self, better_point: Array, is_ascent: bool) -> bool:
        def parts() -> Iterator[Proof]:
            contact = self._contact_at(better_point)
            for tight in (False, True):
                part = Proof(
                    better_point=exact_point(contact, tight=tight), is_ascent=is_ascent or None
                )
                yield part
                with suppress(*_NO_PROOF):  # a candidate may owe its value to lying outside the cone
                    yield msgspec.structs.replace(part, separation=self._separation())

        return self._submit(parts, better_point)

    def bound(self, bound: BoundProof, is_feasible: bool) -> bool:
        def parts() -> Iterator[Proof]:
            with suppress(*_NO_PROOF):
                if is_feasible:
                    yield Proof(point=self._exact_point(), bound=bound)
            yield Proof(bound=bound)

        return self._submit(parts)

    def strict(self, test: SecondOrder) -> bool:
        """Prove a strict local maximum, whose margin is thought to be `test.margin`."""
        margin = min(test.margin, self._quadratic.norm)
        floor = margin / (16 if margin > _SMALL_MARGIN else 3)
        return self._submit(lambda: self._local_proofs([floor, floor / 256], None))

    def plateau(self, test: SecondOrder) -> bool:
        def parts() -> Iterator[Proof]:
            widest = float(self.examination.objective.flatness()) / 4
            sags = [-min(16 * self._quadratic.noise, widest), -widest]
            yield from self._local_proofs(sags, self._level_point(test))

        return self._submit(parts)

    def plateau_by_bound(self, test: SecondOrder) -> bool:
        def parts() -> Iterator[Proof]:
            level_point = self._level_point(test)
            yield Proof(point=self._exact_point(), bound=self.proof.bound, level_point=level_point)

        return self._submit(parts)

    def _submit(self, parts: Callable[[], Iterator[Proof]], better_point: Array | None = None) -> bool:
        """Keep the first of `parts` that the checker accepts."""
        with suppress(*_NO_PROOF), np.errstate(all="ignore"):
            for part in parts():
                with suppress(Rejected):
                    self.established = self.examination.establish(part, better_point, self.established)
                    given = {k: v for k, v in msgspec.structs.asdict(part).items() if v is not None}
                    self.proof = msgspec.structs.replace(self.proof, **given)
                    return True
        return False

    def _local_proofs(self, floors: list[float], level_point: Integers | None) -> Iterator[Proof]:
        search = LocalSearch(self._quadratic, self.examination.objective, self._contact, self._deadline)
        self.hint = None
        for point, local in search.drafts(floors):
            yield Proof(point=point, local=local, level_point=level_point)
        self.hint = search.hint

    def _separation(self) -> Multipliers:
        candidate = self.examination.problem.candidate
        nearest = self._quadratic.cone.project_flat(candidate)
        require((nearest != candidate).any(), "the candidate is in the cone")
        normal = unit(nearest - candidate)
        decomposition = Decomposition(self._contact_at(nearest), normal, 1e-12, self._deadline)
        return decomposition.support(spread=False).multipliers

    def _level_point(self, test: SecondOrder) -> Integers:
        require(test.level_point is not None, "no level point was found")
        assert test.level_point is not None
        return exact_point(self._contact_at(test.level_point))

    def _exact_point(self) -> Integers:
        return exact_point(self._contact) if self.proof.point is None else self.proof.point

    @cached_property
    def _scaled(self) -> Scaled:
        return Scaled(self.examination.cone())

    @cached_property
    def _contact(self) -> Contact:
        return self._contact_at(self._point)

    def _contact_at(self, point: Array) -> Contact:
        auxiliary = self._scaled.columns[len(point) :]
        if auxiliary.size:
            auxiliary = self._quadratic.cone.auxiliary_values_flat(point) / auxiliary
        return Contact(self._scaled, np.r_[point, auxiliary])
