"""The one way in which kernels are compiled."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def compiled(function: Kernel) -> Kernel:
    """Compile on first call, release the GIL, and cache the result wherever numba can write."""
    # numba watches only the kernel's own file, so the cache's name covers those that it calls.
    function.__qualname__ += f"_{_SOURCES:x}"
    kernel = numba.njit(function, nogil=True, error_model="numpy")
    # With no writable cache folder numba raises, and the kernel is compiled in each process.
    with contextlib.suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Kernel, kernel)
