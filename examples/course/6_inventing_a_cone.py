# %% [markdown]
# # 6. Inventing a cone
#
# What you know about a signal is a cone whenever it survives scaling and adding. Suppose that a
# spectrum changes gradually: *no entry exceeds a neighbour by more than a fixed ratio*. Write that in
# CVXPY:

# %%
import cvxpy as cp
import numpy as np
from scipy.optimize import isotonic_regression

from coneverify import Cone, NotAConeError, certify, check_cone, maximize, plot, statistical_dimension
from coneverify.cones import Generated, Orthant
from coneverify.geometry import risk, spiked_matrix


def gradual(n, ratio):
    x = cp.Variable(n)
    return Cone.from_cvxpy(x, [x[1:] <= ratio * x[:-1], x[:-1] <= ratio * x[1:]])


plot.cones({"orthant": Orthant(3), "gradual": gradual(3, ratio=2)})

# %% [markdown]
# Draw a new cone in three dimensions first. This one lies inside the orthant, although we never asked
# for x ≥ 0. Then test its laws, and measure it.

# %%
cone = gradual(60, ratio=1.3)
print(check_cone(cone, rng=0), statistical_dimension(cone, rtol=0.05, rng=0), sep="\n")

# %% [markdown]
# It is far smaller than the orthant, whose statistical dimension is 30. So it should find a weak signal
# better. Here is a spectrum with two peaks, under ten draws of noise.

# %%
signal = np.exp(1.2 * np.sin(np.linspace(0, 4 * np.pi, 60)))
assert cone.contains(signal)
risks = []
for seed in range(10):
    X = spiked_matrix(signal, beta=1, rng=seed)
    estimates = [
        np.linalg.eigh(X)[1][:, -1],
        *(maximize(X, C, rng=0).point for C in (Orthant(60), cone)),
    ]
    risks.append([risk(estimate, signal) for estimate in estimates])
plain, nonnegative, ours = np.mean(risks, axis=0)
print(f"mean risk: plain PCA {plain:.2f}, orthant {nonnegative:.2f}, gradual {ours:.2f}")
assert ours < nonnegative < plain

# %% [markdown]
# The new cone comes with proofs, too. This is the estimate from the last draw.

# %%
plot.certificate(certify(X, estimates[-1], cone))

# %% [markdown]
# ## A cone from its projection
#
# If you know the projection, that is all you need. Here is a first try for the cone 0 ≤ x₀ ≤ x₁ ≤ x₂:
# clip the negative entries, then sort. The result does lie in the cone.


# %%
class Sorted(Cone):
    shape = (3,)

    def project(self, y):
        return np.sort(np.maximum(y, 0))


report = check_cone(Sorted(), rng=0)
assert not report.ok
print(report.failures[0])

# %% [markdown]
# But it is not the *nearest* point, and Moreau's theorem catches that.
#
# ## Exercises
#
# 1. Which of these is a convex cone: ‖x‖₂ ≤ 1; ‖x‖₂ ≤ 0.8·Σx; at most one nonzero entry?
# 2. Repair `Sorted`. SciPy's `isotonic_regression` projects onto the monotone cone. Should you clip
#    before it or after it?
# 3. Find the extreme rays of `gradual(3, ratio=2)`.
#
# ## Answers
#
# **1.** Only the second. The first does not survive scaling, and the third does not survive adding.

# %%
x = cp.Variable(3)
assert check_cone(Cone.from_cvxpy(x, [cp.norm(x) <= 0.8 * cp.sum(x)]), rng=0).ok
try:
    Cone.from_cvxpy(x, [cp.norm(x) <= 1])
except NotAConeError as error:
    print(error)
else:
    raise AssertionError("a ball is not a cone")

# %% [markdown]
# **2.** After. For y = (1, −3, 0) the nearest point is 0, but clipping first forgets how negative −3
# was.


# %%
class Rising(Cone):
    shape = (3,)

    def project(self, y):
        return np.maximum(isotonic_regression(y).x, 0)


assert check_cone(Rising(), rng=0).ok and not Rising().project([1, -3, 0]).any()
plot.cone(Rising(), dual=True)

# %% [markdown]
# **3.** Along an extreme ray two independent inequalities are tight, so each entry is double or half
# the one before. That gives four rays.

# %%
rays = Generated([[1, 2, 4], [1, 2, 1], [2, 1, 2], [4, 2, 1]])
probes = np.random.default_rng(0).standard_normal((100, 3))
assert np.allclose(rays.project(probes), gradual(3, ratio=2).project(probes))
