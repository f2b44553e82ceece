"""How large a cone is, and what that means for estimation: the geometry of Gaussian points."""

from coneverify.geometry.chi_bar import ChiBarSquared, ConeTest, chi_bar_squared, cone_test
from coneverify.geometry.dimension import statistical_dimension
from coneverify.geometry.estimate import Estimate
from coneverify.geometry.identities import CrossCheck, Identity, cross_check
from coneverify.geometry.packing import Packing, packing_numbers
from coneverify.geometry.spiked import SpikedBounds, noise_matrix, risk, spiked_bounds, spiked_matrix
from coneverify.geometry.sweep import SignalSweep, sweep_signal
from coneverify.geometry.transition import PhaseTransition, phase_transition
from coneverify.geometry.volumes import IntrinsicVolumes, intrinsic_volumes
from coneverify.geometry.width import gaussian_width

__all__ = [
    "ChiBarSquared",
    "ConeTest",
    "CrossCheck",
    "Estimate",
    "Identity",
    "IntrinsicVolumes",
    "Packing",
    "PhaseTransition",
    "SignalSweep",
    "SpikedBounds",
    "chi_bar_squared",
    "cone_test",
    "cross_check",
    "gaussian_width",
    "intrinsic_volumes",
    "noise_matrix",
    "packing_numbers",
    "phase_transition",
    "risk",
    "spiked_bounds",
    "spiked_matrix",
    "statistical_dimension",
    "sweep_signal",
]
