"""What to tell the user when a command fails."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from coneverify.cli.spec import ConeSpec
from coneverify.cli.status import Status
from coneverify.errors import AccuracyError, InputError


def explain(error: BaseException, cones: Sequence[ConeSpec]) -> tuple[str, Status]:
    """A message and a status. Only a fault of the program itself gets a traceback."""
    import traceback

    if isinstance(error, AccuracyError):
        return f"no answer to the promised accuracy: {error}", Status.UNDECIDED
    if isinstance(error, MemoryError):
        return "out of memory", Status.UNDECIDED
    scripts = {Path(cone.file).resolve() for cone in cones if cone.kind == "script"}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).resolve() in scripts:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            return f"{frame.filename}, line {frame.lineno}: {cause}", Status.BAD_INPUT
    if isinstance(error, InputError):
        return str(error), Status.BAD_INPUT
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}", Status.BAD_INPUT
    details = "".join(traceback.format_exception(error))
    return f"internal error, and no verdict. Please report this:\n{details}", Status.CRASH
