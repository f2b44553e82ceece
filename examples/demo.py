"""The main job: prove a maximum, refute a saddle, and cross-check a cone written in CVXPY."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cvxpy as cp

from coneverify import Cone, certify, cross_check, verify
from coneverify.cones import Orthant
from coneverify.files import read_matrix, read_vector

DATA = Path(__file__).parent / "data"

print("1. The nonnegative principal component of handwritten digits, given to four decimals")
print("   (data: E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, via scikit-learn)\n")
X = read_matrix(DATA / "digits_covariance.csv")
v = read_vector(DATA / "digits_component.csv", 64)
certificate = certify(X, v, Orthant(64), scope="global")
print(certificate, end="\n\n")
with TemporaryDirectory() as folder:
    certificate.save(Path(folder, "digits.json"))
    print(verify(Path(folder, "digits.json")))

print("\n2. A stationary point that no single coordinate improves, and yet a saddle\n")
print(certify([[3, 0, 0], [0, 2, 2], [0, 2, 2]], [1, 0, 0], Orthant(3)))

print("\n3. Statistical dimension against Gaussian width, for a cone written in CVXPY\n")
x = cp.Variable(10)
cone = Cone.from_cvxpy(x, [cp.diff(x) >= 0, x[0] >= 0, x[-1] <= 3 * cp.mean(x)])
print(cross_check(cone, rng=0))
