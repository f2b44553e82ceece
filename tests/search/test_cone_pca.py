import importlib
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from coneverify import InputError, cones, verify
from coneverify.sklearn import ConePCA
from tests.search.helpers import Positive, by_supports

DATA = np.random.default_rng(0).normal(size=(40, 5)) @ np.random.default_rng(1).normal(size=(5, 5)) + 3


def test_scikit_learn_accepts_it():
    results = check_estimator(ConePCA(restarts=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_without_a_constraint_it_is_pca():
    ours, theirs = ConePCA(cones.Subspace(np.eye(5)), 3).fit(DATA), PCA(3).fit(DATA)
    np.testing.assert_allclose(abs(ours.components_ @ theirs.components_.T), np.eye(3), atol=1e-10)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    restored = [model.inverse_transform(model.transform(DATA)) for model in (ours, theirs)]
    np.testing.assert_allclose(*restored)


@pytest.mark.parametrize("cone", ["orthant", Positive(5)])
def test_each_component_explains_the_most_of_what_is_left(cone):
    model = ConePCA(cone, 3).fit(DATA)
    scores, centred = model.transform(DATA), DATA - DATA.mean(axis=0)
    for k, certificate in enumerate(model.certificates_):
        left = np.cov((centred - scores[:, :k] @ np.linalg.pinv(scores[:, :k]) @ centred).T)
        np.testing.assert_allclose(model.components_[k], by_supports(left, np.eye(5))[0], atol=1e-8)
        assert certificate.is_local_max and certificate.proved == (cone == "orthant")


def test_a_pipeline_of_data_frames(tmp_path):
    wine = datasets.load_wine(as_frame=True).data
    pipeline = make_pipeline(StandardScaler(), ConePCA(n_components=2, scope="global"))
    scores = pipeline.set_output(transform="pandas").fit_transform(wine)
    assert list(scores.columns) == ["conepca0", "conepca1"] and scores.index.equals(wine.index)
    first = pipeline[-1].certificates_[0]
    assert first.is_global and first.labels == tuple(wine.columns)
    assert first.value == pytest.approx(scores["conepca0"].var())
    first.save(tmp_path / "first.json")
    assert verify(tmp_path / "first.json").status == "verified"


def test_columns_are_matched_to_the_labels_of_the_cone():
    cone = cones.Order(nx.DiGraph(["ab", "bc", "cd", "de"]), nonnegative=True)
    frame = pd.DataFrame(DATA, columns=list("abcde"))[list("ceabd")]
    expected = ConePCA("monotone:nonnegative", 2).fit(DATA)
    model = ConePCA(cone, 2).fit(frame)
    np.testing.assert_allclose(model.components_, expected.components_[:, [2, 4, 0, 1, 3]], atol=1e-10)
    np.testing.assert_allclose(model.transform(frame), expected.transform(DATA), atol=1e-9)


@pytest.mark.parametrize("data", [np.ones((4, 3)), np.outer([0, 1, 2, 5], [1, 2, 2])])
def test_components_past_the_rank_explain_nothing(data):
    model = ConePCA(n_components=3).fit(data)
    assert model.explained_variance_ == pytest.approx([data.var(axis=0, ddof=1).sum(), 0, 0], abs=1e-12)
    np.testing.assert_allclose(np.linalg.norm(model.components_, axis=1), 1)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"cone": "octant"}, "no cone called"),
        ({"cone": 3}, "must be a Cone"),
        ({"cone": cones.Orthant(4)}, "dimension 4"),
        ({"n_components": 6}, "n_features=5"),
        ({"n_components": 0.9}, "integer"),
        ({"scope": "all"}, "scope"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        ConePCA(**parameters).fit(DATA)


def test_the_import_error_gives_the_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "coneverify.sklearn")
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[sklearn\]"'):
        importlib.import_module("coneverify.sklearn")
