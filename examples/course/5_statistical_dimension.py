# %% [markdown]
# # 5. Statistical dimension and phase transitions
#
# How large is a cone? Project a standard Gaussian vector g onto a subspace of dimension k, and its
# squared length has the mean k. So for any cone we call δ = E‖P(g)‖² the *statistical dimension*.

# %%
import cvxpy as cp
import numpy as np

from coneverify import gaussian_width, plot, statistical_dimension
from coneverify.cones import Circular, Monotone, Orthant, descent
from coneverify.geometry import phase_transition, sweep_signal

for n in (10, 100, 1000):
    orthant, monotone = (statistical_dimension(cone).value for cone in (Orthant(n), Monotone(n)))
    print(f"n = {n:4}: orthant {orthant:5.0f}, monotone {monotone:.2f}")

# %% [markdown]
# Signs halve the dimension. An order leaves only 1 + 1/2 + … + 1/n, about log n.
#
# On a polyhedral cone, P(g) lands inside a face of dimension k with some probability vₖ. These
# *intrinsic volumes* have the mean δ, and gather tightly around it. The *Gaussian width* ω, the mean of
# the largest ⟨g, v⟩ over the cone's unit vectors, measures nearly the same thing: ω² ≤ δ ≤ ω² + 1.

# %%
plot.volumes(Monotone(100), rng=0)

# %% [markdown]
# ## A phase transition
#
# We see m random measurements Ax₀ of a sparse x₀, and choose the x of least ‖x‖₁ that fits them. This
# returns x₀ exactly when the null space of A misses the *descent cone*: the directions from x₀ in which
# ‖·‖₁ does not rise. A random subspace of codimension m misses a subspace of dimension k once m ≥ k,
# and a cone behaves much as a subspace of dimension δ.

# %%
rng = np.random.default_rng(0)
signal = np.r_[np.ones(4), np.zeros(36)]
predicted = phase_transition(descent(cp.norm1, signal), rng=rng)


def success_rate(m, trials=40):
    x, A = cp.Variable(signal.size), cp.Parameter((m, signal.size))
    problem, errors = cp.Problem(cp.Minimize(cp.norm1(x)), [A @ x == A @ signal]), []
    for _ in range(trials):
        A.value = rng.standard_normal(A.shape)
        problem.solve(solver=cp.CLARABEL)
        errors.append(np.linalg.norm(x.value - signal))
    return np.mean(np.array(errors) < 1e-4)


observed = {m: success_rate(m) for m in range(4, 26, 3)}
assert all(abs(rate - predicted.probability[m]) < 0.25 for m, rate in observed.items())
plot.transition(predicted, observed)

# %% [markdown]
# ## A small cone finds a weak signal
#
# Let X = βv₀v₀ᵀ + Z, with Z symmetric Gaussian noise. For large n, plain PCA sees nothing of v₀ until
# β = 1. But over a cone's unit vectors the noise reaches only about 2√(δ/n). If we know a small cone
# that holds v₀, a much weaker signal stands out.

# %%
ramp, betas = np.linspace(0, 1, 100) ** 2, [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3]
cones = {"orthant": Orthant(100), "nonnegative monotone": Monotone(100, nonnegative=True)}
sweeps = {
    name: sweep_signal(cone, betas, signal=ramp, trials=10, restarts=4, rng=0)
    for name, cone in cones.items()
}
plot.risk(sweeps)

# %% [markdown]
# Even at β = 0 the risk in a cone is below 1: any two vectors of a narrow cone are somewhat alike.
#
# ## Exercises
#
# 1. Show that δ(C) + δ(C°) = n. What is δ for a cone that is its own dual?
# 2. Find δ and ω for a single ray.
# 3. How many measurements recover 4 nonzero entries among 40 with probability 95%? And among 400?
#
# ## Answers
#
# **1.** By Moreau's theorem, ‖g‖² is the sum of the squared lengths of the two projections. The polar
# is a mirror image of the dual, so a self-dual cone has δ = n/2.

# %%
cone = Circular(20, angle=0.5)
halves = [statistical_dimension(C, method="monte_carlo", rng=rng) for C in (cone, cone.polar())]
assert abs(halves[0].value + halves[1].value - 20) < 4 * np.hypot(halves[0].stderr, halves[1].stderr)

# %% [markdown]
# **2.** Half of the time the projection is zero, so δ = 1/2. The only unit vector v has E⟨g, v⟩ = 0, so
# ω = 0. The width is not E‖P(g)‖, which is positive.

# %%
assert np.isclose(statistical_dimension(Orthant(1)).value, 0.5)
assert abs(gaussian_width(Orthant(1), rng=0).value) < 1e-9

# %% [markdown]
# **3.** About 18, and about 33. Ten times the unknowns cost under twice the measurements, since δ grows
# like 2s·log(n/s) for s nonzero entries.

# %%
longer = phase_transition(descent(cp.norm1, np.r_[np.ones(4), np.zeros(396)]), rng=rng)
print(predicted.needed(0.95), longer.needed(0.95))
assert abs(predicted.needed(0.95) - 18) <= 1 and abs(longer.needed(0.95) - 33) <= 1
