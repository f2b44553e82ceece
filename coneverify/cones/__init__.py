"""The catalogue of cones. Names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coneverify.cones.base import Cone
    from coneverify.cones.convex_sequence import ConvexSequence
    from coneverify.cones.descent_cone import descent
    from coneverify.cones.exponential import Exponential
    from coneverify.cones.generated import Generated
    from coneverify.cones.monotone import Monotone
    from coneverify.cones.order import Order
    from coneverify.cones.orthant import Orthant
    from coneverify.cones.polyhedral import Polyhedral
    from coneverify.cones.power import Power
    from coneverify.cones.psd import PSD
    from coneverify.cones.second_order import Circular, SecondOrder
    from coneverify.cones.subspace import Subspace

_HOMES = {
    "PSD": "psd",
    "Circular": "second_order",
    "Cone": "base",
    "ConvexSequence": "convex_sequence",
    "Exponential": "exponential",
    "Generated": "generated",
    "Monotone": "monotone",
    "Order": "order",
    "Orthant": "orthant",
    "Polyhedral": "polyhedral",
    "Power": "power",
    "SecondOrder": "second_order",
    "Subspace": "subspace",
    "descent": "descent_cone",
}

__all__ = [
    "PSD",
    "Circular",
    "Cone",
    "ConvexSequence",
    "Exponential",
    "Generated",
    "Monotone",
    "Order",
    "Orthant",
    "Polyhedral",
    "Power",
    "SecondOrder",
    "Subspace",
    "descent",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'coneverify.cones' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"coneverify.cones.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
