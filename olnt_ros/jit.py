"""The decorator for hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets sums vectorise, without assuming that NaN and infinity never occur.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,  # unused, and it slows a cold start
    "forceinline": True,  # a helper that stays a call rounds otherwise when it comes from the cache
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk wherever that is possible."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable folder: a read-only install with no home
        return cast(Function, numba.njit(**_OPTIONS)(function))
