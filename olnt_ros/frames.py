"""What the library accepts as a frame."""

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError

Frame = NDArray[np.uint8]
Floats = NDArray[np.float32]

MIN_IMAGE_SIDE = 8
MAX_IMAGE_SIDE = 8192


def check_image_size(width: int, height: int) -> None:
    if min(width, height) < MIN_IMAGE_SIDE or max(width, height) > MAX_IMAGE_SIDE:
        raise InputError(
            f"image size {width}x{height} is not supported: "
            f"keep each side between {MIN_IMAGE_SIDE} and {MAX_IMAGE_SIDE} pixels"
        )


def frame_size(frame: Frame) -> tuple[int, int]:
    """The width and height of a frame, which must be an 8-bit BGR or grey array."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"frame is {type(frame).__name__}: pass a NumPy array, BGR or grey")
    if frame.dtype != np.uint8 or frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)):
        raise InputError(
            f"frame is {frame.dtype} with shape {frame.shape}: convert it to 8-bit BGR or grey"
        )
    height, width = frame.shape[:2]
    check_image_size(width, height)
    return width, height
