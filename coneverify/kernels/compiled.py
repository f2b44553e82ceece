"""The one way in which kernels are compiled."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """Compile on first call, release the GIL, and cache the result wherever numba can write."""
    kernel = numba.njit(function, nogil=True, error_model="numpy")
    # With no writable cache folder numba raises, and the kernel is compiled in each process.
    with contextlib.suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Kernel, kernel)
