"""Memory that the workers share with their parent, for frames and masks.

It is a file with no name, so it goes with its last user, and the size of /dev/shm is no limit.
"""

import math
import mmap
import os
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.maps import PlacedMap

LARGE = 16 << 10  # bytes: a smaller array travels faster in the message


class Pin(NamedTuple):
    """Where an array is on the board."""

    start: int
    end: int
    shape: tuple[int, ...]
    dtype: str


class Board:
    def __init__(self, descriptor: int | None = None) -> None:
        """A new one, or with its descriptor, the parent's."""
        if descriptor is None and hasattr(os, "memfd_create"):
            descriptor = os.memfd_create("olnt_ros")
        self.file = TemporaryFile() if descriptor is None else os.fdopen(descriptor, "r+b")  # noqa: SIM115
        self._memory: Any = b""
        self.clear()

    def __del__(self) -> None:
        self.file.close()

    def clear(self) -> None:
        """Only when no worker is reading."""
        self._pins: dict[int, tuple[Pin, NDArray[Any]]] = {}  # holding an array keeps its id unique
        self.used = 0

    def packed(self, value: Any) -> Any:
        """`value`, with a pin in place of a large array. Each is copied only the first time."""
        if isinstance(value, PlacedMap):
            return PlacedMap(self.packed(value.values), value.region)
        if not isinstance(value, np.ndarray) or value.nbytes < LARGE:
            return value
        if id(value) not in self._pins:
            start = self.used
            self.used += math.ceil(value.nbytes / mmap.PAGESIZE) * mmap.PAGESIZE
            pin = Pin(start, self.used, value.shape, value.dtype.str)
            if self.used > len(self._memory):
                self.file.truncate(2 * self.used)  # pages cost nothing until they are written
            self.unpacked(pin)[...] = value
            self._pins[id(value)] = pin, value
        return self._pins[id(value)][0]

    def unpacked(self, value: Any) -> Any:
        """The reverse of `packed`, without a copy."""
        if isinstance(value, PlacedMap):
            return PlacedMap(self.unpacked(value.values), value.region)
        if not isinstance(value, Pin):
            return value
        if value.end > len(self._memory):
            self._memory = mmap.mmap(self.file.fileno(), 0)
        return np.ndarray(value.shape, value.dtype, self._memory, value.start)
