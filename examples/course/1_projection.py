# %% [markdown]
# # 1. Projection and Moreau's theorem
#
# A *convex cone* C is a set that holds every sum and every nonnegative multiple of its points. Ours are
# also closed, so each vector y has exactly one nearest point in C: its *projection* P(y). Nearly
# everything in this course is computed from that one map.

# %%
import networkx as nx
import numpy as np

from coneverify import plot
from coneverify.cones import PSD, Circular, Generated, Monotone, Order, Orthant

wedge = Generated([[4, 1], [1, 1]])  # all nonnegative combinations of two rays
y = np.array([-1.0, 3.0])
print(wedge.project(y))

# %% [markdown]
# ## Moreau's theorem
#
# The *polar* cone C° holds the vectors that make an angle of at least 90° with all of C.
#
# > **Theorem.** Every y splits in exactly one way as y = p + q with p in C, q in C° and ⟨p, q⟩ = 0.
# > The parts are the projections of y onto C and onto C°.
#
# *Why.* Let p = P(y) and q = y − p. No step from p towards another x in C gets nearer to y, so
# ⟨q, x − p⟩ ≤ 0. Taking x = 0 and x = 2p gives ⟨q, p⟩ = 0, and what remains is ⟨q, x⟩ ≤ 0. Conversely,
# for any such split ‖y − x‖² = ‖q‖² − 2⟨q, x⟩ + ‖p − x‖², which is least at x = p.

# %%
plot.moreau(wedge, y)

# %% [markdown]
# For a subspace this is the familiar orthogonal decomposition. It holds for curved cones too:

# %%
plot.moreau(Circular(3, angle=0.6, axis=[0, 0, 1]), [2, 1, 0.8])

# %% [markdown]
# ## Regression is projection
#
# The best increasing fit to noisy data is their projection onto the monotone cone, and the residual
# lies in the polar. The fit is a staircase: each step is the mean of the data under it.

# %%
rng = np.random.default_rng(0)
data = np.linspace(-2, 2, 40) + rng.standard_normal(40)
plot.moreau(Monotone(40), data)

# %% [markdown]
# The order need not be total. Suppose that a response rises with the doses of two drugs. Noisy
# measurements break some of those inequalities, and the projection mends them by tying neighbours.

# %%
doses = Order(nx.DiGraph(nx.grid_2d_graph(4, 4).edges))
response = np.sum(doses.labels, axis=1) + 1.2 * rng.standard_normal(16)
plot.order(doses, response)

# %%
plot.order(doses, doses.project(response))

# %% [markdown]
# ## Exercises
#
# 1. Split y = (3, −1, 0, −2) for the orthant {x ≥ 0} by hand. What is the orthant's polar?
# 2. Project (1, 4, 2, 0, 5) onto the monotone cone by hand. Show that a residual always sums to zero.
# 3. Guess the nearest positive semidefinite matrix to a symmetric Y, and prove your guess with Moreau's
#    theorem.
#
# ## Answers
#
# **1.** The positive and the negative entries part ways. The polar is {x ≤ 0}.

# %%
p, q = Orthant(4).moreau([3, -1, 0, -2])
assert np.allclose(p, [3, 0, 0, 0]) and np.allclose(q, [0, -1, 0, -2])

# %% [markdown]
# **2.** The falling run 4, 2, 0 is replaced by its mean. Both (1, …, 1) and its negative lie in the
# cone, so a vector of the polar is orthogonal to it.

# %%
assert np.allclose(Monotone(5).project([1, 4, 2, 0, 5]), [1, 2, 2, 2, 5])
assert abs(Monotone(40).moreau(data)[1].sum()) < 1e-12

# %% [markdown]
# **3.** Set the negative eigenvalues to zero. What is kept is positive semidefinite, what is dropped is
# negative semidefinite and so in the polar, and the two are orthogonal. Only one split does all that.

# %%
Y = np.cos(np.outer(range(1, 6), range(1, 6)))
eigenvalues, U = np.linalg.eigh(Y)
assert np.allclose(PSD(5).project(Y), U * np.maximum(eigenvalues, 0) @ U.T)
plot.moreau(PSD(5), Y)
