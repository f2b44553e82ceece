# %% [markdown]
# # 3. Proposition 1.4, and why curvature matters
#
# We maximise ⟨v, Xv⟩ over the unit vectors of a cone C. Without the cone, the stationary points are the
# eigenvectors and every local maximum is global. With it, there can be false summits:

# %%
import numpy as np

from coneverify import certify, maximize, plot, stationary_points
from coneverify.cones import Orthant, SecondOrder

X = np.array([[3, -1, -1], [-1, 2, 2], [-1, 2, 2]])
plot.objective(X, Orthant(3))

# %% [markdown]
# ## The test
#
# Put λ = ⟨v, Xv⟩ and μ = λv − Xv. Along a tangent direction w ⟂ v, the value at the normalised v + tw
# is
#
# λ − 2t⟨μ, w⟩ − t²(λ‖w‖² − ⟨w, Xw⟩) + O(t³).
#
# Proposition 1.4 reads off two conditions for a local maximum on a polyhedral cone.
#
# 1. **First order.** μ lies in the dual cone, so that no direction gains at once: v is *stationary*.
# 2. **Second order.** ⟨w, Xw⟩ ≤ λ for the unit tangent directions w ⟂ v that cost nothing at first
#    order, which are those with ⟨μ, w⟩ = 0.
#
# The *margin* is λ minus the largest such ⟨w, Xw⟩. If it is positive, v is a strict local maximum.

# %%
for found in stationary_points(X, Orthant(3)):
    print(found.point.round(3), f"margin {found.certificate.margin:<4.3g}", found)

# %% [markdown]
# At the corner (1, 0, 0) every direction loses at first order, so the margin is infinite. That proves
# nothing about points far away. `scope="global"` asks about those too.

# %%
plot.certificate(certify(X, [1, 0, 0], Orthant(3), scope="global"))

# %% [markdown]
# ## Curvature
#
# Take the cone x₀ ≥ ‖(x₁, x₂)‖, X = diag(0, 2, c) and v = (1, 1, 0)/√2. Here λ = 1, and the only free
# direction is w = (0, 0, 1), with ⟨w, Xw⟩ = c. The test above rejects v as soon as c > 1. But look at
# c = 1.5, where v is at one side of the disc:

# %%
lorentz, v = SecondOrder(3), np.array([1, 1, 0])
plot.objective(np.diag([0, 2, 1.5]), lorentz)

# %% [markdown]
# It is a maximum. The straight line along w leaves the cone, so a feasible path has to bend inwards,
# against μ, and pays for that at second order. On the rim (1, cos θ, sin θ)/√2 the value is
#
# 1 + (c/2 − 1) sin²θ,
#
# so v is a maximum until c = 2. The right test replaces X by X − H, where H is the curvature of the
# boundary, weighted by μ. Flat faces have H = 0, and here ⟨w, Hw⟩ = 1.

# %%
for c in (0.5, 1.5, 2.5):
    certificate = certify(np.diag([0, 2, c]), v, lorentz)
    print(
        f"c = {c}: flat margin {1 - c:4}, true margin {certificate.margin:4.2g}, {certificate.verdict}"
    )
    assert np.isclose(certificate.margin, 2 - c)
plot.objective(np.diag([0, 2, 2.5]), lorentz)

# %% [markdown]
# ## Exercises
#
# 1. On the orthant, when is the corner (1, 0, …, 0) stationary? When is its margin surely infinite?
# 2. At the corner (1, 0, 0), both matrices [[3, 0, 0], [0, 2, ±2], [0, ±2, 2]] have μ = 0, and they
#    have the same eigenvalues. For which sign is the corner a maximum?
# 3. How do λ, μ and the margin change when X is replaced by X + 10·I?
#
# ## Answers
#
# **1.** μ is minus the first column of X, with a zero on top. So the corner is stationary when the
# rest of that column is at most 0. If it is all negative, no direction is free.

# %%
corner = certify(X, [1, 0, 0], Orthant(3))
assert np.allclose(corner.multiplier, [0, 1, 1]) and corner.margin == np.inf

# %% [markdown]
# **2.** For the minus sign. The free directions are now a cone, (0, a, b) with a, b ≥ 0, and not a
# subspace. The eigenvector of value 4 lies in it only for the plus sign. Eigenvalues alone cannot
# decide this; the question is one of *copositivity*, the subject of the next lesson.

# %%
plus, minus = (np.array([[3, 0, 0], [0, 2, s], [0, s, 2]]) for s in (2, -2))
assert certify(plus, [1, 0, 0], Orthant(3)).verdict == "not_local_max"
assert certify(minus, [1, 0, 0], Orthant(3)).verdict == "strict_local_max"
plot.objective(plus, Orthant(3))

# %% [markdown]
# **3.** On the sphere the objective rises by the constant 10. So does λ, and nothing else changes.

# %%
best = maximize(X, Orthant(3), rng=0).point
before, after = certify(X, best, Orthant(3)), certify(X + 10 * np.eye(3), best, Orthant(3))
assert np.isclose(after.value, before.value + 10) and np.isclose(after.margin, before.margin)
assert np.allclose(after.multiplier, before.multiplier)
