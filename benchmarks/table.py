"""Outcomes as rows of a Markdown table."""

from __future__ import annotations

from benchmarks.harness import Job, Outcome, Score

_COLUMNS = (
    "job",
    "time",
    "error",
    "fastest peer",
    "ratio",
    "goal",
    "status",
    "peak memory",
    "other peers",
)


def header() -> str:
    return f"{_line(*_COLUMNS)}\n{_line(*['---'] * len(_COLUMNS))}"


def row(outcome: Outcome) -> str:
    peers = {name: _peer(name, score) for name, score in outcome.peers.items()}
    ratio = outcome.ratio
    return _line(
        outcome.job.name,
        duration(outcome.ours.seconds),
        _error(outcome.ours.error),
        "" if outcome.peer is None else peers.pop(outcome.peer),
        "" if ratio is None else f"{_figures(ratio)}×",
        _goal(outcome.job),
        outcome.status,
        f"{outcome.peak_bytes / 1e6:.1f} MB",
        "; ".join(peers.values()),
    )


def failed_row(job: Job, error: Exception) -> str:
    return _line(job.name, "", "", "", "", _goal(job), f"FAILED: {type(error).__name__}", "", "")


def duration(seconds: float) -> str:
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{_figures(seconds / size)} {unit}"


def _figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _goal(job: Job) -> str:
    if job.goal is None:
        return ""
    return f"{job.goal:.3g}×" + (f", {duration(job.allowance)} allowed" if job.allowance else "")


def _peer(name: str, score: Score) -> str:
    return f"{name} {duration(score.seconds)}, error {_error(score.error)}"


def _error(error: float) -> str:
    return f"{error:.0e}" if error else "0"


def _line(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
