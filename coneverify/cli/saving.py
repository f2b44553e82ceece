"""The files that a command writes."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from coneverify.arrays import Array
from coneverify.atomic import write_atomically
from coneverify.errors import InputError
from coneverify.files.table import Table
from coneverify.files.writers import check_output, check_table_format, write_table
from coneverify.labels import Labels

_PICTURES = (".png", ".svg", ".pdf")


def check_outputs(options: Namespace, *inputs: str | None, is_table: bool = True) -> None:
    """Find every reason not to write before the work starts."""
    taken = [file for file in [*inputs, *(cone.file for cone in options.cone)] if file]
    if options.output is not None:
        check_output(options.output, taken)
        taken.append(options.output)
        if is_table:
            check_table_format(options.output)
    if options.plot is not None:
        check_output(options.plot, taken)
        if Path(options.plot).suffix.lower() not in _PICTURES:
            raise InputError(f"{options.plot}: the name must end in one of {', '.join(_PICTURES)}")
        _plotting()


def save_points(
    options: Namespace, points: Array, labels: Labels | None, row_labels: Labels | None = None
) -> None:
    if options.output:
        write_table(options.output, Table(points, labels, row_labels))


def save_plot(options: Namespace, draw: Callable[[Any], Any]) -> None:
    """Save the figure that `draw` makes with the plotting module."""
    if options.plot:
        picture = BytesIO()
        draw(_plotting()).savefig(picture, format=Path(options.plot).suffix[1:].lower())
        write_atomically(options.plot, picture.getvalue())


def _plotting() -> Any:
    try:
        return import_module("coneverify.plot")
    except ImportError as error:
        raise InputError(str(error)) from None
