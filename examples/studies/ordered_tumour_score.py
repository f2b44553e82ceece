# %% [markdown]
# # An order-constrained component of tumour measurements
#
# Ten traits of cell nuclei were measured in each of 569 images of breast masses. Each trait is reported
# three ways: its standard error, its mean, and its "worst" (the mean of the three largest values).
#
# We want one score that explains as much variance as it can, and whose weights follow a rule that is
# easy to state: for each trait, 0 ≤ error ≤ mean ≤ worst. The rule is a modelling choice for this
# example, and not medical advice. The diagnoses play no part in the fit.
#
# **Data.** Breast Cancer Wisconsin (Diagnostic), created by Dr. William H. Wolberg, W. Nick Street and
# Olvi L. Mangasarian, and donated by Nick Street (November 1995): from the UCI Machine Learning
# Repository, as shipped with scikit-learn. See W. N. Street, W. H. Wolberg and O. L. Mangasarian
# (1993), *Nuclear feature extraction for breast tumor diagnosis*, IS&T/SPIE Symposium on Electronic
# Imaging.

# %%
import networkx as nx
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

from coneverify import certify, maximize, plot, statistical_dimension
from coneverify.cones import Order

data, is_benign = load_breast_cancer(as_frame=True, return_X_y=True)
graph, positions = nx.DiGraph(), {}
for row, trait in enumerate(name.removeprefix("mean ") for name in data.columns[:10]):
    chain = [f"{trait} error", f"mean {trait}", f"worst {trait}"]
    nx.add_path(graph, chain)
    positions |= {name: (column, -row) for column, name in enumerate(chain)}
cone = Order(graph, nonnegative=True)

# %% [markdown]
# The graph lists its nodes in another order than the table lists its columns. That does no harm, since
# they are matched by name. The plain principal component breaks the rule in several places:

# %%
X = data.corr()
eigenvalues, vectors = np.linalg.eigh(X)
plain = pd.Series(vectors[:, -1] * np.sign(vectors[:, -1].sum()), X.columns)
plot.order(cone, plain, positions=positions)

# %% [markdown]
# The constrained component ties those weights. It is the global maximum, with a proof.

# %%
best = maximize(X, cone, rng=0)
certificate = certify(X, best.point, cone, scope="global")
assert certificate.proved and certificate.is_global
ordered = pd.Series(certificate.point, certificate.labels)
assert all(ordered[low] <= ordered[high] for low, high in graph.edges)
print(certificate)
plot.order(cone, ordered, positions=positions)

# %% [markdown]
# ## What does the rule cost?
#
# We compare the variance explained, and how well each score ranks malignant above benign masses (the
# area under the ROC curve).

# %%
standard = (data - data.mean()) / data.std()
for name, weights in (("plain", plain), ("ordered", ordered)):
    score = standard @ weights
    print(f"{name:8} variance {score.var() / 30:.2%}, AUC {roc_auc_score(1 - is_benign, score):.4f}")
assert 0.99 * eigenvalues[-1] < certificate.value < eigenvalues[-1]

# %% [markdown]
# It costs less than a hundredth of the component's variance. In return the search runs over a much
# smaller set, of statistical dimension 10·(1 + 1/2 + 1/3)/2 ≈ 9.2 in place of 30. That should matter
# when data are scarce. We fit both scores on 10 random rows, and see how much of the variance of all
# 569 they explain.

# %%
size = statistical_dimension(cone, rng=0)
assert abs(size.value - 55 / 6) <= 4 * size.stderr + 1e-9

rng, explained = np.random.default_rng(0), []
for _ in range(40):
    few = standard.sample(10, random_state=rng).cov()
    fit = maximize(few, cone, restarts=4, rng=rng)
    scores = standard @ np.linalg.eigh(few)[1][:, -1], standard @ pd.Series(fit.point, fit.labels)
    explained.append([score.var() / 30 for score in scores])
from_plain, from_ordered = np.mean(explained, axis=0)
print(f"fitted on 10 rows: plain {from_plain:.1%}, ordered {from_ordered:.1%}")
assert from_ordered > from_plain
