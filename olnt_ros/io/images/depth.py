"""Depth images, from raw, compressed and compressedDepth messages."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.io.images.messages import raw_pixels
from olnt_ros.pictures import decode_picture

_DEPTH_TYPES = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
_DEPTH_HEADER = struct.Struct("<iff")  # compressed_depth_image_transport's ConfigHeader


def decode_depth(message: Any) -> NDArray[Any]:
    """uint16 millimetres or float32 metres (REP 118); of a raw image, a view that costs nothing."""
    if hasattr(message, "format"):
        return _decompress_depth(message)
    if message.encoding.lower() not in _DEPTH_TYPES:
        raise InputError(f"depth encoding {message.encoding!r} is not 16UC1 or 32FC1: use either")
    return raw_pixels(message, _DEPTH_TYPES[message.encoding.lower()], 1)


def _decompress_depth(message: Any) -> NDArray[Any]:
    data = bytes(message.data)
    payload = data[_DEPTH_HEADER.size :] if "compressedDepth" in message.format else data
    values: NDArray[Any]
    if "compressedDepth rvl" in message.format:
        from olnt_ros.io.images.rvl import decode_rvl  # only this codec needs numba

        values = decode_rvl(payload)
    else:
        values = decode_picture(payload)
    if values.ndim != 2 or values.dtype not in (np.uint16, np.float32):
        raise InputError(f"{message.format!r} holds no depth: use the compressedDepth transport")
    if not message.format.startswith("32FC1; compressedDepth"):
        return values
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):  # the values are quantised inverse depth
        return np.where(values, np.float32(scale) / (values - np.float32(offset)), np.float32(0))
