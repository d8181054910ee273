"""The decorator for hot loops, and the care that numba's cache of them needs."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets sums vectorise, without assuming that NaN and infinity never occur.
_FAST_MATH = ("reassoc", "contract", "arcp", "nsz", "afn")
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,  # unused, and it slows a cold start
    "forceinline": True,  # a helper that stays a call rounds otherwise when it comes from the cache
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk wherever that is possible."""
    # numba notices a change in the kernel's own file only. It names its cache files after the
    # function, so under this name it misses them once anything from another file has changed.
    function.__qualname__ += "_" + _fingerprint(function.__module__)
    options = {**_OPTIONS, "fastmath": set(_FAST_MATH)}
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no writable folder: a read-only install with no home
        return cast(Function, numba.njit(**options)(function))
    _survive_cache_faults(dispatcher)
    return cast(Function, dispatcher)


def _survive_cache_faults(dispatcher: Any) -> None:
    """numba raises if a cache file is damaged, as by a power cut, or if the disk is full."""
    compile_or_load = dispatcher.compile

    def compile(signature: Any) -> Any:
        # The first try may fail to load and the second to save; the kernel is then in memory.
        for _ in range(2):
            try:
                return compile_or_load(signature)
            except numba.NumbaError:  # a fault of the kernel's code
                raise
            except Exception:  # damage surfaces as any error of pickle or LLVM
                name = dispatcher.py_func.__qualname__
                for path in Path(dispatcher.stats.cache_path).glob(f"*.{name}-*.nb[ic]"):
                    with suppress(OSError):
                        path.unlink()
        return compile_or_load(signature)

    dispatcher.compile = compile


@cache
def _fingerprint(module: str) -> str:
    """A digest of the constants and kernels that a module has, when its first kernel is defined."""
    parts: list[object] = [_OPTIONS, _FAST_MATH]
    for name, value in vars(sys.modules[module]).items():
        ours = isinstance(value, ModuleType) and value.__name__.startswith(module.split(".")[0])
        members = vars(value) if ours else {name: value}
        named = ((key, _embedded(item)) for key, item in members.items() if key[:2] != "__")
        parts += sorted(pair for pair in named if pair[1])
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _embedded(value: Any) -> str:
    """What a kernel that uses this value has compiled into it; empty if none can use it."""
    if is_jitted(value):
        return _source_digest(value.py_func.__code__.co_filename) + value.py_func.__qualname__
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, tuple):
        return repr([*map(_embedded, value), getattr(value, "_fields", ())])
    if isinstance(value, EnumMeta):
        return repr(list(value))
    if isinstance(value, type):
        return " ".join(getattr(value, "_fields", ()))
    return repr(value) if isinstance(value, int | float | complex | str | np.generic) else ""


@cache
def _source_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
