"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import cast

import numba


def kernel[F: Callable[..., object]](function: F) -> F:
    """Compile on first use, free of the GIL. Callers run kernels in threads of their own,
    because numba's ``parallel=True`` can abort a process that calls it from a worker thread.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled.enable_caching()
    return cast(F, compiled)
