"""A number with its uncertainty."""

from __future__ import annotations

from dataclasses import dataclass

from coneverify.geometry.sampling import Integrand, Plan
from coneverify.report import Report, aligned


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Report):
    """A statistical dimension or a Gaussian width."""

    quantity: str
    value: float
    stderr: float
    interval: tuple[float, float]
    """A 95% confidence interval, widened by `bracket`."""
    normalized: float
    """δ/n or w/√n, as in the paper."""
    samples: int = 0
    """How many Gaussian points were averaged."""
    method: str = "closed_form"
    """"closed_form" or "monte_carlo"."""
    converged: bool = True
    """Whether the interval is as narrow as `rtol` asks."""
    bracket: float = 0.0
    """How far `value` may be too low because the cone's extreme rays are unknown."""

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        rows = [("normalized", f"{self.normalized:.6g}")]
        if not self.samples:
            return aligned(f"{self.quantity} {self.value:.10g} (closed form)", rows)
        rows.append(("95% interval", "[{:.6g}, {:.6g}]".format(*self.interval)))
        if self.bracket > self.stderr / 10:
            rows.append(("widened by", f"{self.bracket:.2g}, as the extreme rays are unknown"))
        short = "" if self.converged else "; the interval is wider than rtol asks"
        rows.append(("samples", f"{self.samples:,}{short}"))
        return aligned(f"{self.quantity} {self.value:.6g} ± {self.stderr:.2g} (Monte Carlo)", rows)


def exact(quantity: str, value: float, largest: float) -> Estimate:
    """A closed form. `largest` bounds the quantity and normalises it."""
    return Estimate(quantity, float(value), 0.0, (float(value), float(value)), float(value / largest))


def sampled(quantity: str, integrand: Integrand, plan: Plan, largest: float) -> Estimate:
    """The mean of `integrand`, which lies between 0 and `largest`."""
    mean = integrand.average(plan)
    low, value, high = (
        min(max(mean.value + offset, 0.0), float(largest))
        for offset in (-mean.half_width, 0.0, mean.gap + mean.half_width)
    )
    converged = mean.half_width + mean.gap / 2 <= integrand.tolerance(mean, plan)
    return Estimate(
        quantity=quantity,
        value=value,
        stderr=mean.stderr,
        interval=(low, high),
        normalized=value / largest,
        samples=2 * mean.pairs,
        method="monte_carlo",
        converged=converged,
        bracket=mean.gap,
    )
