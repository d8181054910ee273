"""JPEG, PNG and the like, from a message or a file."""

from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from olnt_ros.errors import InputError
from olnt_ros.frames import MAX_IMAGE_SIDE, check_image_size

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def decode_picture(data: bytes, *, upright: bool = False) -> NDArray[Any]:
    """Grey or BGR at the picture's own bit depth; `upright` applies its EXIF rotation."""
    # OpenCV allocates whatever a header declares; Pillow reads the header alone.
    stream = BytesIO(data)
    try:
        size = Image.open(stream, formats=_FORMATS).size
    except Image.DecompressionBombError:
        raise InputError(
            f"the picture is too large: keep each side within {MAX_IMAGE_SIDE} pixels"
        ) from None
    except (OSError, ValueError):
        raise InputError(
            f"{len(data)} bytes are not a picture: give JPEG, PNG, TIFF, BMP, PNM or WebP"
        ) from None
    check_image_size(*size)
    # Some OpenCV releases fill the rest of a truncated JPEG with grey. The search for its end
    # starts past the header, which may hold a thumbnail's.
    cut_off = data.startswith(_JPEG_START) and data.find(_JPEG_END, stream.tell()) < 0
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    flags |= 0 if upright else cv2.IMREAD_IGNORE_ORIENTATION
    picture = None if cut_off else cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if picture is None:
        raise InputError(f"the {size[0]}x{size[1]} picture is cut off or damaged: check its source")
    return picture
