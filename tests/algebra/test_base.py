import numpy as np
import pytest
from scipy import sparse

from coneverify import InputError, cones
from coneverify.cones.jacobian import Jacobian
from tests.algebra.examples import gaussian


def test_the_catalogue_is_listed():
    assert all(callable(getattr(cones, name)) for name in dir(cones))
    assert {"Orthant", "PSD", "descent"} <= set(dir(cones))


def test_flattening_a_symmetric_matrix_is_an_isometry():
    cone, Z = cones.PSD(3), np.array([[1.0, 2, 3], [2, 4, 5], [3, 5, 6]])
    np.testing.assert_allclose(cone.flatten(Z), [1, 2 * 2**0.5, 3 * 2**0.5, 4, 5 * 2**0.5, 6])
    np.testing.assert_allclose(cone.unflatten(cone.flatten([Z, 2 * Z])), [Z, 2 * Z])
    with pytest.raises(InputError, match="not symmetric"):
        cone.project(np.triu(Z))


def test_cones_are_immutable_and_copy_their_data():
    M = np.eye(2)
    cone = cones.Orthant(2).image(M)
    M *= -1
    assert cone.project([1, -1]).tolist() == [1, 0]
    with pytest.raises(AttributeError, match="immutable"):
        cone.shape = (3,)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_spectrum_writes_out_the_implicit_eigenvectors(convert):
    basis = np.array([[0.6, 0], [0.8, 0], [0, 1], [0, 0]])
    jacobian = Jacobian(convert(basis), np.array([0.5, 0.0]), rest=1.0)
    vectors, values = jacobian.spectrum()
    w = gaussian(4)
    assert sorted(values) == [0.5, 1, 1]
    np.testing.assert_allclose(vectors @ (values * (vectors.T @ w)), jacobian @ w, atol=1e-15)
