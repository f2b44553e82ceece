"""How results print."""

from __future__ import annotations

import html
from collections.abc import Iterable


class Report:
    """Base of the results. Subclass with `@dataclass(frozen=True, repr=False, eq=False)`."""

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def aligned(title: str, rows: Iterable[tuple[str, str]]) -> str:
    """A title above indented name and value pairs."""
    pairs = list(rows)
    width = max((len(name) for name, _ in pairs), default=0)
    return "\n".join([title, *(f"  {name:<{width}}  {value}" for name, value in pairs)])
