"""`ConePCA`: principal components in a cone, as a scikit-learn transformer."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np

from coneverify.arrays import Array, whole_number
from coneverify.certificate.certify import certify
from coneverify.certificate.result import Certificate
from coneverify.cones.base import Cone
from coneverify.cones.names import cone_by_name
from coneverify.errors import InputError, LimitError
from coneverify.extras import needs_extra
from coneverify.labels import Labelled, align
from coneverify.parallel import generator
from coneverify.search.maximize import maximize

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import check_array
    from sklearn.utils.validation import check_is_fitted, validate_data

MOST_FEATURES = 20_000
_EXHAUSTED = 1e-24  # of the total variance: scores this small are rounding
_ATTEMPTS = 4


class ConePCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Directions of greatest variance among the unit vectors of a cone, each with a certificate.

    After each component the data are regressed on its scores (Schur-complement deflation), so the
    next one maximises the variance that is still unexplained. Components need not be orthogonal.

    Args:
        cone: A `Cone`, or a catalogue name such as `"orthant"` or `"monotone:nonnegative"`. A cone's
            labels are matched to a data frame's columns.
        n_components: At most the number of features.
        restarts: As in `maximize`.
        scope: As in `certify`.
        time_limit: Seconds for each certificate.
        random_state: A seed, a `RandomState`, a `Generator` or None.
        n_jobs: As in `maximize`.

    Attributes:
        components_: One flat unit vector of the cone a row, in the order of the features.
        certificates_: For each component, its certificate on the deflated covariance.
        explained_variance_: The value that each component maximises.
        explained_variance_ratio_: The same, over the total variance.
        mean_: The mean of each feature.

    >>> data = [[0, 0], [2, -1], [4, -2]]
    >>> ConePCA().fit(data).components_
    array([[1., 0.]])
    """

    def __init__(
        self,
        cone: str | Cone = "orthant",
        n_components: int = 1,
        *,
        restarts: int = 16,
        scope: Literal["local", "global"] = "local",
        time_limit: float = 10,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.cone = cone
        self.n_components = n_components
        self.restarts = restarts
        self.scope = scope
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of the samples in the rows of X."""
        count = whole_number(self.n_components, "n_components")
        data = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        size, names = data.shape[1], getattr(self, "feature_names_in_", None)
        if count > size:
            raise InputError(f"n_components={count} is more than n_features={size}")
        if size > MOST_FEATURES:
            raise LimitError(f"ConePCA takes at most {MOST_FEATURES:,} features, not {size:,}")
        cone = self._cone_for(size)
        place = np.arange(size)
        if names is not None and cone.labels is not None:
            place = align(cone.labels, names, "the cone")
        mean = data.mean(axis=0)
        residual = (data - mean) / np.sqrt(len(data) - 1)
        total, rng = np.vdot(residual, residual), self._generator()
        components, certificates = [], []
        for _ in range(count):
            covariance = Labelled(residual.T @ residual, names)
            certificate = self._certified(covariance, cone, rng)
            certificates.append(certificate)
            components.append(cone.flatten(certificate.point)[place])
            scores = residual @ components[-1]
            if scores @ scores > _EXHAUSTED * total:
                residual -= np.outer(scores, scores @ residual / (scores @ scores))
        self.mean_, self.components_, self.certificates_ = mean, np.array(components), certificates
        self.explained_variance_ = np.maximum([c.value for c in certificates], 0.0)
        self.explained_variance_ratio_ = self.explained_variance_ / (total or 1.0)
        self._n_features_out = count
        return self

    def transform(self, X: Any) -> Array:
        """The scores: each centred sample's inner product with each component."""
        check_is_fitted(self, "components_")
        data = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray((data - self.mean_) @ self.components_.T)

    def inverse_transform(self, X: Any) -> Array:
        """The samples nearest to the mean that have these scores."""
        check_is_fitted(self, "components_")
        scores = check_array(X, dtype=np.float64)
        if scores.shape[1] != len(self.components_):
            raise InputError(f"X has {scores.shape[1]} scores, but {len(self.components_)} are needed")
        return np.asarray(scores @ np.linalg.pinv(self.components_.T) + self.mean_)

    def _cone_for(self, size: int) -> Cone:
        cone = cone_by_name(self.cone, size) if isinstance(self.cone, str) else self.cone
        if not isinstance(cone, Cone):
            raise InputError(f"cone must be a Cone or a catalogue name, not {cone!r}")
        if cone.ambient_dim != size:
            raise InputError(f"the cone has dimension {cone.ambient_dim}, but n_features={size}")
        return cone

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.RandomState):
            return generator(int(self.random_state.randint(2**31)))
        return generator(self.random_state)

    def _certified(self, covariance: Labelled, cone: Cone, rng: np.random.Generator) -> Certificate:
        """The best component. If its certificate holds a better point, the search resumes there."""
        start, restarts = None, self.restarts
        for _ in range(_ATTEMPTS):
            found = maximize(covariance, cone, start, restarts, rng=rng, n_jobs=self.n_jobs)
            certificate = certify(
                covariance, found.point, cone, scope=self.scope, time_limit=self.time_limit
            )
            start, restarts = certificate.better_point, 1
            if start is None:
                break
        return certificate
