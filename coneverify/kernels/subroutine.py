"""Parts of kernels, which are compiled into their callers."""

from __future__ import annotations

from typing import cast

import numpy as np
from numba.extending import register_jitable

from coneverify.kernels.compiled import Kernel

unsigned = np.uint64
"""An unsigned index spares the test for wrapping around, so that loops vectorise."""


def subroutine(function: Kernel) -> Kernel:
    """Mark a function that only kernels call, and that allocates nothing.

    It gets no entry point from Python and counts no references, which more than halves compilation.
    """
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Kernel, register_jitable(**options)(function))
