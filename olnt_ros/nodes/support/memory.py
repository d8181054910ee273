"""Memory management for a process that takes in large images for days."""

import ctypes
import gc
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def settle_memory() -> None:
    """Call once the start-up is over."""
    # Collecting over the compiler's objects would stall a frame now and then, and the exit.
    gc.freeze()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)
        # glibc would return each image's buffers to the kernel, and fault them in again for the
        # next: 12 ms a frame at 1080p.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)


def collect_garbage_rarely() -> None:
    """For the merger, whose steps make many small objects: the default would double its cost.

    Not for a process with images, where one uncollected cycle may hold megabytes.
    """
    gc.set_threshold(100_000)
