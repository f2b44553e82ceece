"""Planted maxima and saddles, whose margins come from closed forms."""

import os

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from coneverify import Cone, certify, verify
from tests.certificate.planted import FAMILIES, monotone, orthant, plant, psd, second_order

SEEDS = int(os.environ.get("PLANTED_SEEDS", "2"))  # 72 make a thousand cases of each sign


class OnlyProjection(Cone):
    def __init__(self, inner):
        self.inner, self.shape, self.symmetric = inner, inner.shape, inner.symmetric

    def project(self, y):
        return self.inner.project(y)


def planted(family, seed, margin):
    rng = np.random.default_rng(seed)
    site = family(rng)
    return site.cone, *plant(site, rng, margin)


def margins(seed):
    return 1e-6 if seed % 2 else 10 ** np.random.default_rng(seed).uniform(-6, -0.5)


def sampled_gains(X, cone, certificate):
    """Values, less the point's, at feasible unit vectors between the enclosure and the radius."""
    rng, point = np.random.default_rng(0), cone.flatten(certificate.point)
    lengths = certificate.radius * 10 ** rng.uniform(-2, 0.3, (60, 1))
    pushed = point - cone.flatten(certificate.multiplier) * rng.integers(2, size=(60, 1))
    others = cone.project_flat(pushed + lengths * rng.normal(size=(60, len(X))) / np.sqrt(len(X)))
    others = others[others.any(axis=1)]
    others /= np.linalg.norm(others, axis=1, keepdims=True)
    distances = np.linalg.norm(others - point, axis=1)
    others = others[(certificate.enclosure < distances) & (distances <= certificate.radius)]
    return np.sum(others @ X * others, axis=1) - certificate.value


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_planted_maximum_is_proved(family, seed, tmp_path):
    cone, X, v, margin = planted(family, seed, margins(seed))
    certificate = certify(X, v, cone)
    assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
    assert certificate.margin == pytest.approx(margin, rel=0.02)
    assert certificate.distance <= certificate.enclosure + 1e-14 / margin
    assert (sampled_gains(X, cone, certificate) < 1e-14).all()
    certificate.save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json", X=X, cone=cone).verdict == "strict_local_max"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_planted_saddle_is_refuted_with_a_better_point(family, seed, tmp_path):
    cone, X, v, margin = planted(family, seed, -margins(seed))
    certificate = certify(X, v, cone)
    assert (certificate.verdict, certificate.proved) == ("not_local_max", True)
    assert certificate.margin == pytest.approx(margin, rel=0.02)
    better = cone.flatten(certificate.better_point)
    assert cone.contains(certificate.better_point, tol=1e-12)
    assert better @ X @ better > v @ X @ v
    assert np.linalg.norm(better - v) < 0.01
    certificate.save(tmp_path / "c.json")
    assert verify(tmp_path / "c.json").verdict == "not_local_max"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("margin", [0.02, -0.02])
def test_polishing_returns_to_the_planted_point(family, margin):
    cone, X, v, _ = planted(family, 7, margin)
    certificate = certify(X, v.round(4), cone)
    assert certificate.is_local_max is (margin > 0)
    assert cone.flatten(certificate.point) == pytest.approx(v, abs=1e-11)


@pytest.mark.parametrize("family", [orthant, second_order])
@pytest.mark.parametrize("margin", [1e-3, -1e-3])
@pytest.mark.parametrize(("a", "b"), [(1e-150, 0), (1e150, -3e150), (1, 1e6), (2, -50)])
def test_the_verdict_ignores_scale_and_shift(family, margin, a, b):
    cone, X, v, margin = planted(family, 3, margin)
    certificate = certify(a * X + b * np.eye(len(X)), v * a, cone)
    assert (certificate.is_local_max, certificate.proved) == (margin > 0, True)
    assert certificate.margin == pytest.approx(a * margin, rel=1e-3)


@pytest.mark.parametrize("family", [orthant, monotone, second_order, psd])
@pytest.mark.parametrize("margin", [0.02, -0.02])
def test_operators_and_bare_projections_get_numerical_verdicts(family, margin, tmp_path):
    cone, X, v, margin = planted(family, 5, margin)
    for matrix, where in ((aslinearoperator(X), cone), (X, OnlyProjection(cone))):
        certificate = certify(matrix, v.round(5), where)
        assert (certificate.is_local_max, certificate.proved) == (margin > 0, False)
        assert certificate.margin == pytest.approx(margin, abs=1e-6)
        assert "numerical" in str(certificate)
        certificate.save(tmp_path / "c.json")
        assert verify(tmp_path / "c.json").status == "unsupported"


def test_a_sparse_matrix_is_proved_and_stays_sparse_in_the_file(tmp_path):
    cone, X, v, _ = planted(orthant, 5, 0.1)
    certify(sparse.csr_array(X), v, cone).save(tmp_path / "c.json")
    assert '"X":{"shape"' in (tmp_path / "c.json").read_text(encoding="utf-8")
    assert verify(tmp_path / "c.json", X=X).status == "verified"


@pytest.mark.parametrize("seed", [2, 4, 8, 9])
def test_a_rough_maximum_is_not_refuted_by_a_saddle_next_to_it(seed):
    cone, X, v, _ = planted(second_order, seed, 1e-6)
    assert certify(X, v.round(4), cone).is_local_max is not False


def test_a_small_margin_is_proved_on_a_large_curved_cone():
    rng = np.random.default_rng(0)
    for site in (second_order(rng, 40), psd(rng, 8)):
        X, v, _ = plant(site, rng, 1e-6)
        certificate = certify(X, v, site.cone)
        assert (certificate.verdict, certificate.proved) == ("strict_local_max", True)
