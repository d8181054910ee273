"""compressedDepth's RVL codec (Wilson 2017): runs of zeros, and differences in 3-bit groups."""

import struct

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.frames import check_image_size
from olnt_ros.jit import kernel

_SIZE = struct.Struct("<II")


def decode_rvl(data: bytes) -> NDArray[np.uint16]:
    if len(data) >= _SIZE.size:
        width, height = _SIZE.unpack_from(data)
        check_image_size(width, height)
        words = np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size).copy()
        depth = np.zeros(height * width, np.uint16)
        if _expand(words, depth):
            return depth.reshape(height, width)
    raise InputError(f"{len(data)} bytes of RVL depth are cut off or damaged: check the publisher")


@kernel
def _number(words: NDArray[np.uint32], nibble: int) -> tuple[int, int]:
    """The number that starts at this nibble, or -1, and the nibble after it."""
    value = shift = 0
    while nibble < 8 * len(words) and shift < 33:
        group = (words[nibble >> 3] >> (28 - 4 * (nibble & 7))) & 15
        nibble += 1
        value |= (group & 7) << shift
        if group < 8:
            return value, nibble
        shift += 3
    return -1, nibble


@kernel
def _expand(words: NDArray[np.uint32], depth: NDArray[np.uint16]) -> bool:
    pixel = nibble = value = 0
    while pixel < len(depth):
        zeros, nibble = _number(words, nibble)
        run, nibble = _number(words, nibble)
        pixel += zeros
        if zeros < 0 or run < 0 or pixel + run > len(depth):
            return False
        for _ in range(run):
            zigzag, nibble = _number(words, nibble)
            if zigzag < 0:
                return False
            value += (zigzag >> 1) ^ -(zigzag & 1)
            depth[pixel] = value
            pixel += 1
    return True
