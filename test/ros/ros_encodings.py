"""A picture as each kind of camera would send it."""

from array import array

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image


def raw(header, encoding, pixels, *, height=None, padding=0, big=False):
    rows = np.ascontiguousarray(pixels.byteswap() if big else pixels).view(np.uint8)
    rows = np.pad(rows.reshape(len(pixels), -1), ((0, 0), (0, padding)))
    return Image(
        header=header,
        height=height or len(pixels),
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(big),
        step=rows.shape[1],
        data=array("B", rows.tobytes()),
    )


def compressed(header, codec, frame):
    data = array("B", cv2.imencode(f".{codec}", frame)[1].tobytes())
    return CompressedImage(header=header, format=f"bgr8; {codec} compressed bgr8", data=data)


def raw_forms(frame):
    """The pixels of each encoding, by its name."""
    height, width = frame.shape[:2]
    grey, alpha = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA)
    planar = cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)
    luma, (u, v) = planar[:height], planar[height:].reshape(2, height // 2, width // 2)
    uv, vu = (np.dstack(pair).reshape(height // 2, width) for pair in ((u, v), (v, u)))
    chroma = uv.repeat(2, axis=0)
    forms = {
        **dict.fromkeys(("bgr8", "8UC3"), frame),
        **dict.fromkeys(("mono8", "8UC1"), grey),
        "rgb8": frame[..., ::-1],
        "bgra8": alpha,
        "rgba8": alpha[..., [2, 1, 0, 3]],
        **dict.fromkeys(("yuyv", "yuv422_yuy2"), np.dstack([luma, chroma])),
        **dict.fromkeys(("uyvy", "yuv422"), np.dstack([chroma, luma])),
        "nv12": np.vstack([luma, uv]),
        "nv21": np.vstack([luma, vu]),
    }
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        mosaic = np.empty_like(grey)
        for (y, x), colour in zip(np.ndindex(2, 2), pattern):
            mosaic[y::2, x::2] = frame[y::2, x::2, "bgr".index(colour)]
        forms[f"bayer_{pattern}8"] = mosaic
        forms[f"bayer_{pattern}16"] = mosaic.astype(np.uint16) * 257
    return forms
