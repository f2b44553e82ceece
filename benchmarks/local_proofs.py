"""Proving a local maximum, against the cost of the eigenvalues alone: no other tool proves one."""

from __future__ import annotations

from functools import partial

import numpy as np

from benchmarks.harness import Contest, Entrant, Job
from coneverify import Cone, certify, maximize
from coneverify.cones import Monotone, Orthant
from coneverify.geometry import noise_matrix


def local_proof(cone: Cone, decimals: int | None, rng: np.random.Generator, quick: bool) -> Contest:
    X = noise_matrix(cone.ambient_dim, rng=rng)
    v = maximize(X, cone, restarts=1, rng=rng).point
    v = v if decimals is None else v.round(decimals)

    def ours() -> bool:
        certificate = certify(X, v, cone)
        return certificate.proved and certificate.verdict == "strict_local_max"

    peer = Entrant(lambda: np.isfinite(np.linalg.eigvalsh(X)).all())
    return Contest(Entrant(ours), {"eigvalsh": peer}, error=lambda is_done: float(not is_done))


JOBS = [
    Job("local proof, orthant, 2,000", partial(local_proof, Orthant(2000), None), goal=1),
    Job("local proof, monotone, 2,000", partial(local_proof, Monotone(2000), None), goal=1),
    Job("local proof from five decimals, orthant, 2,000", partial(local_proof, Orthant(2000), 5)),
    Job("local proof, orthant, 200", partial(local_proof, Orthant(200), None)),
]
