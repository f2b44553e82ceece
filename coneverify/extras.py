"""Optional dependencies."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

_PACKAGES = {"plot": "matplotlib", "sklearn": "scikit-learn"}


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional dependency: if one is missing, say how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"coneverify.{extra} needs the module {error.name!r}. "
            f'Run: pip install {_PACKAGES[extra]} (or in a checkout, pip install ".[{extra}]")',
            name=error.name,
        ) from error
