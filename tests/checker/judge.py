"""Looking for a counterexample to a claim by sampling. It shares no code with the package."""

import numpy as np
from scipy.linalg import null_space

from tests.checker.editing import dense

SAMPLES = 1500
NOISE = 1e-12


class Sampler:
    """Points (x, u) of a certificate's cone."""

    def __init__(self, cone, rng):
        self.rng, self.blocks, self.roots = rng, cone["blocks"], np.sqrt(cone["metric"])
        self.matrix = np.hstack([dense(cone["A"]), dense(cone["B"])])
        sizes = [block["size"] for block in self.blocks]
        self.ends = np.cumsum(sizes)[:-1]
        self.is_equality = np.repeat([block["kind"] == "zero" for block in self.blocks], sizes)

    def contains(self, points, noise=1e-15):
        inside = np.ones(len(points), dtype=bool)
        slacks = points @ self.matrix.T / np.linalg.norm(points, axis=1, keepdims=True)
        for block, z in zip(self.blocks, np.split(slacks, self.ends, axis=1), strict=False):
            inside &= depth(block, z.T) >= -noise * (100 if block["kind"] == "zero" else 1)
        return inside

    def around(self, centre):
        """Feasible points at all distances, on random faces through the centre and on the boundary."""
        batches = []
        for _ in range(10):
            is_active = np.abs(self.matrix @ centre) < 1e-12
            held = self.is_equality | (
                is_active & (self.rng.random(len(is_active)) < self.rng.random())
            )
            face = null_space(self.matrix[held]) if held.any() else np.eye(len(centre))
            moves = self.rng.normal(size=(SAMPLES // 10, face.shape[1])) @ face.T
            batches.append(centre + moves * 10 ** self.rng.uniform(-5, 1, (len(moves), 1)))
        points = np.vstack(batches)
        is_inside = self.contains(points)
        if is_inside.all() or not is_inside.any():
            return points[is_inside]
        outer = points[~is_inside]
        inner = points[is_inside][self.rng.integers(is_inside.sum(), size=len(outer))]
        for _ in range(25):
            middle = (inner + outer) / 2
            keeps = self.contains(middle)[:, None]
            inner, outer = np.where(keeps, middle, inner), np.where(keeps, outer, middle)
        return np.vstack([points[is_inside], inner])

    def flat(self, points):
        flat = points[..., : len(self.roots)] * self.roots
        return flat / np.linalg.norm(flat, axis=-1, keepdims=True)

    def lifted(self, integers):
        numbers = [int(entry, 16) for entry in integers]
        return np.array([number / max(map(abs, numbers)) for number in numbers])


def depth(block, z):
    """Not negative exactly on the block."""
    match block["kind"]:
        case "zero":
            return -np.abs(z).max(axis=0)
        case "nonneg":
            return z.min(axis=0)
        case "soc":
            return z[0] - np.linalg.norm(z[1:], axis=0)
        case "psd":  # the examples have order 2
            return z[0] + z[2] - np.hypot(z[0] - z[2], 2 * z[1])
        case "exp":
            return np.where(z[1] > 0, z[2] - z[1] * np.exp(z[0] / z[1]), -1)
        case "pow":
            return np.nan_to_num(
                z[0] ** block["alpha"] * z[1] ** (1 - block["alpha"]) - abs(z[2]), nan=-1
            )


@np.errstate(all="ignore")
def faults(document, rng):
    """The statements of the claim that are false."""
    problem, claim, proof = document["problem"], document["claim"], document["proof"]
    X, point, cone = dense(problem["X"]), np.array(claim["point"]), Sampler(problem["cone"], rng)
    noise, value = NOISE * np.abs(X).max(), point @ X @ point / (point @ point)
    centre = cone.lifted(
        proof.get("point") or proof.get("better_point") or ["0x1"] * cone.matrix.shape[1]
    )
    others = cone.flat(cone.around(centre))
    gains = np.einsum("ij,jk,ik->i", others, X, others) - value
    distances = np.linalg.norm(others - point, axis=1)
    true = {
        "symmetry": (X == X.T).all(),
        "value": abs(claim["value"] - value) <= noise,
        "multiplier": np.abs(value * point - X @ point - claim["multiplier"]).max() <= noise,
        "distance": abs(np.linalg.norm(point - problem["candidate"]) - claim["distance"]) < 1e-7,
        "tol": claim["distance"] <= problem["tol"] * 1.001,
    }
    if claim["is_local_max"] or claim["is_global"]:
        true["feasible"] = cone.contains(centre[None], NOISE)[0]
        true["point"] = np.linalg.norm(cone.flat(centre) - point) < 2e-8
    if claim["is_local_max"]:
        slip = noise + 4 * np.linalg.norm(X) * np.linalg.norm(cone.flat(centre) - point)
        is_near = (distances <= (claim["radius"] or 1e-4)) & (distances > (claim["enclosure"] or 0))
        true["maximum"] = (gains[is_near] <= slip + (claim["excess"] or 0)).all()
    if claim["verdict"] == "plateau":
        level = cone.lifted(proof["level_point"])
        true["level"] = cone.contains(level[None], NOISE)[0]
        true["flat"] = abs(cone.flat(level) @ X @ cone.flat(level) - value) < 1e-7 * np.abs(X).max()
    if claim["upper_bound"] is not None:
        true["upper_bound"] = (gains + value <= claim["upper_bound"] + noise).all()
    if claim["is_global"]:
        true["is_global"] = (gains <= 1e-8 * np.ptp(np.linalg.eigvalsh(X)) + noise).all()
    if "better_point" in proof:
        better = cone.lifted(proof["better_point"])
        true["better"] = cone.contains(better[None], NOISE)[0]
        true["gain"] = cone.flat(better) @ X @ cone.flat(better) > value
    elif claim["verdict"] == "not_local_max" or claim["is_global"] is False:
        true["outside"] = (distances > problem["tol"]).all()
    return [name for name, holds in true.items() if not holds]
