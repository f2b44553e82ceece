"""Pictures. Each function returns a matplotlib figure, and draws in `ax` if one is given."""

from coneverify.extras import needs_extra

with needs_extra("plot"):
    from coneverify.plot.curves import risk, transition, volumes
    from coneverify.plot.decomposition import moreau
    from coneverify.plot.graph import order
    from coneverify.plot.landscape import objective
    from coneverify.plot.results import certificate, maximum
    from coneverify.plot.solids import cone, cones
    from coneverify.plot.style import Picture

__all__ = [
    "Picture",
    "certificate",
    "cone",
    "cones",
    "maximum",
    "moreau",
    "objective",
    "order",
    "risk",
    "transition",
    "volumes",
]
