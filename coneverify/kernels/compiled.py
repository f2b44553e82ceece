"""How kernels, and the subroutines that they call, are compiled."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

unsigned = np.uint64
"""An unsigned index spares the test for wrapping around, so that loops vectorise."""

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


def subroutine(function: Kernel) -> Kernel:
    """Mark a function that only kernels call, and that allocates nothing.

    It gets no entry point from Python and counts no references, which more than halves compilation.
    """
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Kernel, register_jitable(**options)(function))
