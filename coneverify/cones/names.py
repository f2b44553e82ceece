"""The catalogue by name, for the command line and for estimators' parameters."""

from __future__ import annotations

import math

from coneverify import cones
from coneverify.arrays import whole_number
from coneverify.cones.base import Cone
from coneverify.errors import InputError

NAMES = {
    "orthant": "x >= 0",
    "monotone[:decreasing,nonnegative]": "x1 <= ... <= xn, with either option or both",
    "convex, concave": "sequences whose second differences are >= 0, or <= 0",
    "second-order": "x0 >= |(x1, ...)|",
    "circular:ANGLE": "within ANGLE of the first axis, as in circular:0.5 or circular:30deg",
    "psd[:K]": "positive semidefinite K by K matrices",
    "exponential": "the exponential cone",
    "power:ALPHA": "the power cone, as in power:0.3",
}
"""How each name is written, and its set."""

_SYNONYMS = {
    "nonnegative": "orthant",
    "soc": "secondorder",
    "lorentz": "secondorder",
    "convexsequence": "convex",
    "exp": "exponential",
}


def family_of(name: str) -> str:
    """The part of a name before its parameters, in one spelling."""
    family = name.partition(":")[0].strip().lower().replace("-", "").replace("_", "")
    return _SYNONYMS.get(family, family)


def cone_by_name(name: str, dim: int | None = None) -> Cone:
    """The catalogue cone called `name` (see `NAMES`) whose `ambient_dim` is `dim`.

    >>> cone_by_name("monotone:decreasing,nonnegative", 3).project([1, 3, -1])
    array([2., 2., 0.])
    """
    cone = _build(name, None if dim is None else whole_number(dim, "the dimension"))
    if dim is not None and cone.ambient_dim != dim:
        raise InputError(f"the cone {name!r} has dimension {cone.ambient_dim}, but {dim} is needed")
    return cone


def _build(name: str, dim: int | None) -> Cone:
    def size() -> int:
        if dim is None:
            raise InputError(f"the cone {name!r} needs a dimension; give --dim")
        return dim

    options = [word.strip() for word in name.lower().partition(":")[2].split(",") if word.strip()]
    match family_of(name), options:
        case "orthant", []:
            return cones.Orthant(size())
        case "monotone", _ if set(options) <= {"decreasing", "nonnegative"}:
            return cones.Monotone(size(), **dict.fromkeys(options, True))
        case ("convex", []) | ("concave", []):
            return cones.ConvexSequence(size(), concave=family_of(name) == "concave")
        case "secondorder", []:
            return cones.SecondOrder(size())
        case "circular", [angle] if angle.endswith("deg"):
            return cones.Circular(size(), math.radians(_number(angle.removesuffix("deg"), "angle")))
        case "circular", [angle]:
            return cones.Circular(size(), _number(angle, "angle"))
        case "psd", [side] if side.isdecimal():
            return cones.PSD(int(side))
        case "psd", []:
            return cones.PSD(_side(size()))
        case "exponential", []:
            return cones.Exponential()
        case "power", [alpha]:
            return cones.Power(_number(alpha, "alpha"))
    raise InputError(f"there is no cone called {name!r}; the catalogue has {'; '.join(NAMES)}")


def _number(text: str, parameter: str) -> float:
    try:
        return float(text.removeprefix(f"{parameter}="))
    except ValueError:
        raise InputError(f"the cone's {parameter} must be a number, not {text!r}") from None


def _side(dim: int) -> int:
    side = (math.isqrt(8 * dim + 1) - 1) // 2
    if side * (side + 1) // 2 != dim:
        raise InputError(f"symmetric k×k matrices have dimension k(k+1)/2, which {dim} is not")
    return side
