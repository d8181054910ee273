"""sensor_msgs Image and CompressedImage, whether from rclpy or from a bag, as cv_bridge reads them.

cv_bridge itself cannot be imported beside NumPy 2, or without ROS.
"""

from array import array
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, check_image_size
from olnt_ros.io.images.contrast import SensorBits, ThermalContrast
from olnt_ros.pictures import decode_picture

# OpenCV names a Bayer pattern by its second row, ROS by its first.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_FAMILIES: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{name: (1, code) for name, code in _BAYER.items()},
}
# Encoding, in lower case: bytes per value, channels, and the conversion to BGR.
ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *rest) for name, rest in _FAMILIES.items() for size in (1, 2)},
    **{f"{8 * size}uc{n}": (size, n, None) for size in (1, 2) for n in (1, 3)},
    **{f"{8 * size}uc4": (size, 4, cv2.COLOR_BGRA2BGR) for size in (1, 2)},
    **dict.fromkeys(("uyvy", "yuv422"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuy2", "yuv422_yuy2"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
    "nv24": (1, 1, None),
}
# From Y, U and V to BGR by BT.601, as OpenCV converts the others; it has no code for NV24.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])


class ImageDecoder:
    """Turns one camera's messages into frames, which may share memory with their message."""

    def __init__(self) -> None:
        self._grey = ThermalContrast()
        self._colour = SensorBits()

    def decode(self, message: Any) -> Frame:
        return self.eight_bit(*stored_pixels(message))

    def eight_bit(self, pixels: NDArray[Any], code: int | None = None) -> Frame:
        """A frame from 8-bit or 16-bit pixels, converted by an OpenCV colour code."""
        if pixels.dtype == np.uint16:
            grey = pixels.ndim == 2 and code is None
            pixels = self._grey(pixels) if grey else self._colour(pixels)
        elif pixels.dtype != np.uint8:
            raise InputError(f"{pixels.dtype} pixels are not supported: use 8 or 16 bits")
        frame: Any = pixels if code is None else cv2.cvtColor(pixels, code)
        return frame


def stored_pixels(message: Any) -> tuple[NDArray[Any], int | None]:
    """What `eight_bit` takes. This much of the decoding depends on no earlier frame."""
    if hasattr(message, "format"):
        return _decompress(message)
    encoding = message.encoding.lower()
    if encoding not in ENCODINGS:
        raise InputError(
            f"image encoding {message.encoding!r} is not supported: "
            "publish mono, RGB, BGR, Bayer, YUYV, UYVY, NV12, NV21 or NV24"
        )
    if encoding == "nv24":
        return _nv24(message), None
    size, channels, code = ENCODINGS[encoding]
    planar = encoding in ("nv12", "nv21")
    if (planar and message.height % 2) or ((planar or channels == 2) and message.width % 2):
        raise InputError(
            f"a {encoding} image cannot be {message.width}x{message.height}: use even sides"
        )
    return _planes(message) if planar else raw_pixels(message, f"u{size}", channels), code


def _decompress(message: Any) -> tuple[NDArray[Any], int | None]:
    if "compressedDepth" in message.format:
        raise InputError(f"{message.format!r} is depth, not a picture: choose a camera topic")
    pixels = decode_picture(bytes(message.data))
    # image_transport writes "<original encoding>; <codec> compressed <stored encoding>".
    original, _, stored = message.format.partition(";")
    stored = stored.partition("compressed")[2].strip() or original
    if pixels.ndim == 2:
        return pixels, _BAYER.get(stored.rstrip("816"))
    return pixels, cv2.COLOR_RGB2BGR if stored.startswith("rgb") and ";" in message.format else None


def image_fields(frame: Frame) -> dict[str, Any]:
    """The fields of a sensor_msgs/Image, all but its header."""
    height, width = frame.shape[:2]
    step = frame.size // height
    data = array("B")  # rclpy takes this type as it is, and checks any other byte by byte
    data.frombytes(np.ascontiguousarray(frame).reshape(-1).data)
    return {
        "height": height,
        "width": width,
        "encoding": "mono8" if step == width else "bgr8",
        "is_bigendian": 0,
        "step": step,
        "data": data,
    }


def raw_pixels(message: Any, kind: str, channels: int) -> NDArray[Any]:
    """An Image's values in this machine's byte order, copied only if they must be."""
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    rows = _rows(message, message.height, message.width * channels * dtype.itemsize, message.step)
    if dtype.itemsize > 1:
        rows = np.ascontiguousarray(rows).view(dtype).astype(kind, copy=False)
    return rows if channels == 1 else rows.reshape(message.height, message.width, channels)


def _planes(message: Any) -> NDArray[Any]:
    """NV12 or NV21. Some drivers count the chroma plane into `step`, to fill height × step."""
    folded = 2 * message.step == 3 * message.width and (
        len(message.data) == message.step * message.height
    )
    step = message.width if folded else message.step
    return _rows(message, message.height * 3 // 2, message.width, step)


def _nv24(message: Any) -> NDArray[Any]:
    """A plane of Y, then one of U and V for each pixel, whose rows are twice as long."""
    width, height = message.width, message.height
    folded = len(message.data) == message.step * height == 3 * width * height
    step = width if folded else message.step
    luma = _rows(message, 3 * height, width, step)[:height]
    chroma = _rows(message, 3 * height, step, step)[height:].reshape(height, step, 2)[:, :width]
    return cv2.transform(cv2.merge([luma, chroma]), _YUV_TO_BGR)


def _rows(message: Any, count: int, length: int, step: int) -> NDArray[np.uint8]:
    """A view of the message's bytes without the padding of its rows."""
    check_image_size(message.width, message.height)
    name = f"{message.width}x{message.height} {message.encoding} image"
    if step < length:
        raise InputError(f"a {name} has step {step}: its publisher must give {length} or more")
    if len(message.data) < count * step:
        raise InputError(
            f"a {name} is cut off at {len(message.data)} of {count * step} bytes: "
            "check its publisher"
        )
    return np.frombuffer(message.data, np.uint8, count * step).reshape(count, step)[:, :length]
