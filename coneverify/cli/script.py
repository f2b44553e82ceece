"""A cone from the user's own Python file: the one kind of file that is run."""

from __future__ import annotations

import inspect
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

from coneverify.cli.spec import ConeSpec
from coneverify.cones.base import Cone
from coneverify.errors import InputError


def run_script(spec: ConeSpec) -> Cone | Callable[[int | None], Cone]:
    """The cone that the file defines, or a function that makes it for a dimension."""
    place = f"{spec.file}:{spec.name}"
    if not Path(spec.file).is_file():
        raise InputError(f"{spec.file}: no such file")
    sys.path.append(str(Path(spec.file).resolve().parent))  # for the modules beside it
    try:
        names = runpy.run_path(spec.file, run_name="coneverify_script")
    except SyntaxError as error:
        line = "" if error.lineno is None else f", line {error.lineno}"
        raise InputError(f"{error.filename or spec.file}{line}: {error.msg}") from None
    if spec.name not in names:
        cones = [name for name, value in names.items() if isinstance(value, Cone)]
        advice = f"; its cones are {', '.join(cones)}" if cones else ""
        raise InputError(f"{spec.file} does not define {spec.name!r}{advice}")
    found = names[spec.name]

    def checked(cone: object) -> Cone:
        if not isinstance(cone, Cone):
            raise InputError(
                f"{place} must give a Cone, such as Cone.from_cvxpy(x, constraints), "
                f"not a {type(cone).__name__}"
            )
        shape = getattr(cone, "shape", None)
        if not isinstance(shape, tuple) or not shape:
            raise InputError(f"{place} needs a tuple such as (3,) for its `shape`, not {shape!r}")
        return cone

    def for_size(size: int | None) -> Cone:
        if size is None and not _accepts(found):
            raise InputError(f"{place} needs a dimension; give --dim")
        return checked(found() if size is None else found(size))

    if isinstance(found, Cone) or not callable(found):
        return checked(found)
    if _accepts(found, 1):
        return for_size
    if not _accepts(found):
        raise InputError(f"{place} must take the dimension as its one argument, or take none")
    return checked(found())


def _accepts(function: Callable[..., object], *arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True
