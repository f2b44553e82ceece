"""Maximise ⟨v, Xv⟩ over a convex cone and the unit sphere, with certificates that can be checked.

Names load on first use, so that importing the package costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coneverify.certificate.certify import certify
    from coneverify.certificate.copositivity import copositivity
    from coneverify.certificate.result import Certificate
    from coneverify.certificate.stationary import stationary_points
    from coneverify.checker.document import Verdict
    from coneverify.checker.verification import verify
    from coneverify.cones.base import Cone
    from coneverify.cones.laws import check_cone
    from coneverify.errors import AccuracyError, InputError, LimitError, NotAConeError
    from coneverify.geometry import (
        cone_test,
        cross_check,
        gaussian_width,
        intrinsic_volumes,
        phase_transition,
        spiked_bounds,
        statistical_dimension,
        sweep_signal,
    )
    from coneverify.search.maximize import maximize

__version__ = "0.1.0"

_HOMES = {
    "AccuracyError": "errors",
    "Certificate": "certificate.result",
    "Cone": "cones.base",
    "InputError": "errors",
    "LimitError": "errors",
    "NotAConeError": "errors",
    "Verdict": "checker.document",
    "certify": "certificate.certify",
    "check_cone": "cones.laws",
    "cone_test": "geometry",
    "copositivity": "certificate.copositivity",
    "cross_check": "geometry",
    "gaussian_width": "geometry",
    "intrinsic_volumes": "geometry",
    "maximize": "search.maximize",
    "phase_transition": "geometry",
    "spiked_bounds": "geometry",
    "stationary_points": "certificate.stationary",
    "statistical_dimension": "geometry",
    "sweep_signal": "geometry",
    "verify": "checker.verification",
}
_SUBMODULES = ("cones", "files", "geometry", "plot", "sklearn")

__all__ = [
    "AccuracyError",
    "Certificate",
    "Cone",
    "InputError",
    "LimitError",
    "NotAConeError",
    "Verdict",
    "certify",
    "check_cone",
    "cone_test",
    "copositivity",
    "cross_check",
    "gaussian_width",
    "intrinsic_volumes",
    "maximize",
    "phase_transition",
    "spiked_bounds",
    "stationary_points",
    "statistical_dimension",
    "sweep_signal",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"coneverify.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'coneverify' has no attribute {name!r}")
    return getattr(import_module(f"coneverify.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]
