"""Random conic forms built around a known projection, with every kind of degeneracy."""

import numpy as np

from coneverify.cones.form import Block, ConicForm, triangle_metric

KINDS = ("zero", "nonneg", "soc", "psd", "exp", "pow")


def complementary_pair(kind, rng, weak):
    """A block, s in it, m ⟂ s in its dual, and an inner point; both vanish with chance `weak`."""

    def weights(count):
        side = rng.random(count) < 0.5
        sizes = rng.uniform(0.2, 2, count) * (rng.random(count) >= weak)
        return sizes * side, sizes * ~side

    if kind == "zero":
        size = rng.integers(1, 3)
        return Block(kind, size), np.zeros(size), rng.normal(size=size), np.zeros(size)
    if kind == "nonneg":
        size = rng.integers(1, 12)
        return Block(kind, size), *weights(size), np.ones(size)
    if kind == "psd":
        side = rng.integers(2, 5)
        vectors = np.linalg.qr(rng.normal(size=(side, side)))[0]
        flat = [
            ((vectors * values) @ vectors.T)[np.triu_indices(side)] * np.sqrt(triangle_metric(side))
            for values in (*weights(side), np.ones(side))
        ]
        return Block(kind, flat[0].size), *flat
    if kind == "soc":
        radial = rng.normal(size=rng.integers(1, 6))
        radial /= np.linalg.norm(radial)
        block, ray, normal = Block(kind, radial.size + 1), np.r_[1, radial], np.r_[1, -radial]
        inner = np.r_[1, 0 * radial]
    elif kind == "exp":
        rho = rng.normal()
        ray, normal = np.array([rho, 1, np.exp(rho)]), np.array([-1, rho - 1, np.exp(-rho)])
        block, inner = Block(kind, 3), np.array([-1, 0.5, 1.25])
    else:
        alpha, (p, q) = rng.uniform(0.05, 0.95), rng.uniform(0.2, 2, 2)
        r = p**alpha * q ** (1 - alpha) * rng.choice([-1, 1])
        ray, normal = np.array([p, q, r]), np.array([alpha / p, (1 - alpha) / q, -1 / r])
        block, inner = Block(kind, 3, alpha), np.array([1.0, 1, 0])
    a, b = rng.uniform(0.2, 2, 2) * (rng.random(2) >= weak)
    pairs = [(a * ray, b * normal)] * 2 + [
        (a * (ray + inner), 0 * ray),
        (0 * ray, b * (normal + inner)),
    ]
    return block, *pairs[rng.integers(4)], inner


def planted(rng, weak=0.0, kinds=KINDS, scales=0.0):
    """A form with an interior, a point y and its projection x."""
    chosen = rng.choice(kinds, rng.integers(1, 6))
    parts = [complementary_pair(str(kind), rng, weak) for kind in chosen]
    blocks = [part[0] for part in parts]
    s, m, inner = (np.concatenate([part[k] for part in parts]) for k in (1, 2, 3))
    dim, extra = rng.integers(3, 14), rng.integers(0, 5) * (rng.random() < 0.5)
    w = rng.normal(size=dim + extra)
    if rng.random() < weak / 2:
        s, w = 0 * s, 0 * w
    elif rng.random() < weak / 2:
        m = 0 * m
    rows = rng.normal(size=(s.size, w.size))
    if m.any():
        rows[:, dim:] -= np.outer(m, m @ rows[:, dim:]) / (m @ m)
    # Correct the columns of x, so that w gives the slack and another point lies inside.
    points = np.stack([w, rng.normal(size=w.size)], axis=1)
    rows[:, :dim] += (np.stack([s, inner], axis=1) - rows @ points) @ np.linalg.pinv(points[:dim])
    rows[np.abs(rows) < 1e-13] = 0
    x = w[:dim]
    y = x - m @ rows[:, :dim]
    if rng.random() < weak:
        rows, blocks = np.vstack([rows, 3 * rows[: blocks[0].size]]), [*blocks, blocks[0]]
    sizes = [block.size for block in blocks]
    rows *= np.repeat(10 ** rng.uniform(-scales, scales, len(sizes)), sizes)[:, None]
    rows[:, dim:] *= 10 ** rng.uniform(-scales, scales, extra)
    rows /= np.sqrt(ConicForm.of(rows, blocks).row_metric())[:, None]
    return ConicForm.of(rows[:, :dim], blocks, rows[:, dim:]), y, x
