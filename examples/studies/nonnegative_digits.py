# %% [markdown]
# # Nonnegative PCA of handwritten digits
#
# A principal component of images mixes positive and negative pixels, so it is a contrast and not a
# stroke. Asking for v ≥ 0 gives components that read as ink. The problem is then no longer an
# eigenproblem, and a solver's answer needs a certificate.
#
# **Data.** Optical Recognition of Handwritten Digits, created by E. Alpaydin (July 1998): the test set
# of the UCI Machine Learning Repository's collection, as shipped with scikit-learn. It has 1,797 images
# of 8×8 pixels. See E. Alpaydin and C. Kaynak (1998), *Cascading Classifiers*, Kybernetika.

# %%
import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from coneverify import certify, maximize, plot
from coneverify.cones import Orthant
from coneverify.sklearn import ConePCA

pixels = load_digits().data
X, cone = np.cov(pixels, rowvar=False), Orthant(64)
best = maximize(X, cone, restarts=64, rng=0)
plot.maximum(best)

# %% [markdown]
# The starts end at several local maxima. Is the best of them the best there is?

# %%
certificate = certify(X, best.point, cone, scope="global")
assert certificate.proved and certificate.is_global
print(certificate)
plot.certificate(certificate)

# %% [markdown]
# Yes, and it is proved. Wherever v is positive μ is zero, and μ is the price of keeping each other
# pixel at zero. Three pixels are blank in every image, so there v and μ are both zero. A test that
# assumed one of the two to be positive would not apply to these data.

# %%
is_kink = (certificate.point == 0) & (np.abs(certificate.multiplier) < 1e-9)
assert np.array_equal(is_kink, pixels.std(axis=0) == 0) and is_kink.sum() == 3

# %% [markdown]
# ## The shortcut is not enough
#
# It is tempting to clip the leading eigenvector at zero. With either sign, that is not even stationary.

# %%
plain = PCA(4).fit(pixels)
print(f"variance of the leading eigenvector {plain.explained_variance_[0]:.1f}")
print(f"of the best nonnegative vector      {best.value:.1f}")
for sign in (1, -1):
    clipped = certify(X, np.maximum(sign * plain.components_[0], 0), cone)
    print(f"of a clipped eigenvector            {clipped.value:.1f} ({clipped.verdict})")
    assert clipped.verdict == "not_local_max" and clipped.value < best.value

# %% [markdown]
# ## Several components
#
# `ConePCA` removes what each component explains, and searches again. Red is positive and blue is
# negative; above each image is the share of the variance that it adds.

# %%
strokes = ConePCA("orthant", n_components=4).fit(pixels)
assert all(each.is_local_max and each.proved for each in strokes.certificates_)

figure = plot.Picture(figsize=(9, 5), layout="constrained")
for row, name, model in zip(figure.subplots(2, 4), ("PCA", "v ≥ 0"), (plain, strokes), strict=True):
    row[0].set_ylabel(name, fontsize=17)
    for ax, component, share in zip(
        row, model.components_, model.explained_variance_ratio_, strict=True
    ):
        ax.imshow(component.reshape(8, 8), cmap="RdBu_r", vmin=-0.5, vmax=0.5)
        ax.set(xticks=[], yticks=[])
        ax.set_title(f"{share:.1%}", fontsize=17)
figure  # noqa: B018
