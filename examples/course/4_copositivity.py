# %% [markdown]
# # 4. Copositivity and Horn's matrix
#
# A symmetric A is *copositive* if ⟨x, Ax⟩ ≥ 0 for every x ≥ 0. That says that the maximum of ⟨v, −Av⟩
# over the orthant's unit vectors is at most 0, so it is our problem again. Deciding it is
# co-NP-complete.
#
# Two kinds of matrix are plainly copositive: the positive semidefinite, and those with no negative
# entry. So is any sum S + N of one of each. The matrix below is neither kind, yet its form stays above
# 0.

# %%
from fractions import Fraction

import cvxpy as cp
import networkx as nx
import numpy as np

from coneverify import certify, copositivity, maximize, plot
from coneverify.cones import Orthant

A = np.array([[2, -1, 3], [-1, 2, -1], [3, -1, 2]])
print("eigenvalues", np.linalg.eigvalsh(A).round(2), copositivity(A), sep="\n")
plot.objective(-A, Orthant(3))

# %% [markdown]
# ## Horn's matrix
#
# Up to 4×4, every copositive matrix is such a sum (Diananda's theorem). At 5×5 this fails. Horn's
# matrix has −1 between neighbours on a pentagon, and +1 elsewhere.

# %%
pentagon = nx.to_numpy_array(nx.cycle_graph(5), dtype=int)
horn = 1 - 2 * pentagon
print(horn, copositivity(horn), sep="\n")

# %% [markdown]
# "Boundary" means copositive with a zero: the form vanishes at some x ≥ 0 besides the origin. Here is a
# proof by hand. The form equals both
#
# (x₀ − x₁ + x₂ + x₃ − x₄)² + 4x₁x₃ + 4x₂(x₄ − x₃) and (x₀ − x₁ + x₂ − x₃ + x₄)² + 4x₁x₄ + 4x₀(x₃ − x₄),
#
# and one of x₄ − x₃ and x₃ − x₄ is nonnegative. Note that the proof *splits into cases*.

# %%
x = np.random.default_rng(0).integers(-9, 10, size=(5, 100))
first = (x[0] - x[1] + x[2] + x[3] - x[4]) ** 2 + 4 * x[1] * x[3] + 4 * x[2] * (x[4] - x[3])
second = (x[0] - x[1] + x[2] - x[3] + x[4]) ** 2 + 4 * x[1] * x[4] + 4 * x[0] * (x[3] - x[4])
assert np.array_equal(first, second) and np.array_equal(first, np.sum(x * (horn @ x), axis=0))

# %% [markdown]
# No single sum S + N will do. Let us ask how much of the identity has to be added before one exists.

# %%
N, t = cp.Variable((5, 5), symmetric=True), cp.Variable()
cp.Problem(cp.Minimize(t), [N >= 0, horn + t * np.eye(5) - N >> 0]).solve(solver=cp.CLARABEL)
print(f"t = {t.value:.4f}")
assert np.isclose(t.value, np.sqrt(5) - 2, atol=1e-6)

# %% [markdown]
# So the standard semidefinite relaxation bounds the maximum of −Horn by √5 − 2, although the truth is
# 0. To close that gap, a global certificate has to split into cases as well.

# %%
best = maximize(-horn, Orthant(5), rng=0)
certificate = certify(-horn, best.point, Orthant(5), scope="global")
assert certificate.is_global and abs(certificate.value) < 1e-12
plot.certificate(certificate)

# %% [markdown]
# ## Exercises
#
# 1. For which b is [[1, b], [b, 4]] copositive?
# 2. Lower one diagonal entry of Horn's matrix by 10⁻³⁰. Is it still copositive? Could a test in
#    floating point tell?
# 3. For a graph with adjacency matrix G, and J all ones, k(I + G) − J is copositive exactly when no
#    more than k nodes are pairwise non-adjacent (Motzkin and Straus). Find that number for the pentagon
#    and for the Petersen graph. Where have you seen the pentagon's matrix?
#
# ## Answers
#
# **1.** For b ≥ −2, since the form is (x − 2y)² + 2(b + 2)xy.

# %%
verdicts = [copositivity([[1, b], [b, 4]]).verdict for b in (-2.01, -2, -1.99, 100)]
assert verdicts == ["not", "boundary", "strict", "strict"]

# %% [markdown]
# **2.** No: the form was zero at (1, 1, 0, 0, 0), and is now negative there. In floating point the
# change rounds away, but `copositivity` is exact and takes fractions.

# %%
dented = horn.astype(object)
dented[0, 0] -= Fraction(1, 10**30)
answer = copositivity(dented)
assert answer.verdict == "not" and answer.exact_witness @ dented @ answer.exact_witness < 0
assert np.array_equal(dented.astype(float), horn)

# %% [markdown]
# **3.** Two and four. With k = 2, the pentagon gives Horn's matrix with its coordinates renumbered.
# Since the largest such set of nodes is NP-hard to find, copositivity is hard to test.


# %%
def independence_number(graph):
    closed = nx.to_numpy_array(graph) + np.eye(len(graph))
    return next(k for k in range(1, len(graph) + 1) if copositivity(k * closed - 1).verdict != "not")


assert independence_number(nx.cycle_graph(5)) == 2
assert independence_number(nx.petersen_graph()) == 4
star = [0, 2, 4, 1, 3]
assert np.array_equal((2 * (np.eye(5) + pentagon) - 1)[np.ix_(star, star)], horn)
