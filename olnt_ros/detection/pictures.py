"""Frames at the working size, and the pictures and polygons that settings name."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from olnt_ros.detection.regions import Flags
from olnt_ros.errors import InputError
from olnt_ros.frames import MIN_IMAGE_SIDE, Frame, frame_size
from olnt_ros.pictures import decode_picture
from olnt_ros.settings.detector import DetectorSettings, parse_polygons


def working_image(frame: Frame, working_size: int) -> Frame:
    """Three planes, halved until their area is at most `working_size` squared."""
    small: Any = frame
    height, width = frame.shape[:2]
    while width * height > working_size**2 and min(width, height) >= 2 * MIN_IMAGE_SIDE:
        width, height = width // 2, height // 2
        small = cv2.resize(small, (width, height))  # the mean of each four pixels
    planes = np.empty((3, height, width), np.uint8)
    if small.size == planes.size:
        cv2.split(small, list(planes))
    else:
        planes[:] = small.reshape(height, width)
    return planes


class Pictures:
    """Read when settings are given, so that a bad path is refused before the first frame."""

    def __init__(self, settings: DetectorSettings, background: Frame | None) -> None:
        self._settings = settings
        self._mask = np.zeros((0, 0), np.uint8)
        if background is None:
            self._name = f"reference_image {settings.reference_image!r}"
            self._reference = _read("reference_image", settings.reference_image)
        else:
            frame_size(background)
            self._name, self._reference = "background", background.copy()
        self._ignored = _read("ignore_image", settings.ignore_image)
        if self._ignored is not None and _white(self._ignored).all():
            raise InputError(
                f"ignore_image {settings.ignore_image!r} hides the whole view: "
                "paint the rest black, not transparent"
            )

    def reference(self, frame: Frame) -> Frame | None:
        """The empty scene as a working image like this frame's."""
        if self._reference is None:
            return None
        height, width = frame.shape[:2]
        down, across = self._reference.shape[:2]
        if abs(across * height / (down * width) - 1) > 0.02:
            raise InputError(
                f"{self._name} is {across}x{down} and frames are {width}x{height}: "
                "give a picture of the same view"
            )
        picture: Any = cv2.resize(self._reference, (width, height), interpolation=cv2.INTER_AREA)
        if frame.size < picture.size:
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        return working_image(picture, self._settings.working_size)

    def ignored(self, width: int, height: int) -> Frame:
        """Non-zero where nothing is to be detected."""
        if self._mask.shape == (height, width):
            return self._mask
        self._mask = mask = np.zeros((height, width), np.uint8)
        if self._ignored is not None:
            white = _white(self._ignored).astype(np.float32)
            mask[cv2.resize(white, (width, height), interpolation=cv2.INTER_AREA) > 0.5] = 255
        for polygon in parse_polygons(self._settings.ignore_polygons):
            corners = np.rint(np.multiply(polygon, (width, height)) - 0.5).astype(np.int32)
            cv2.fillPoly(mask, [corners], (255,))
        return mask


def _white(picture: Frame) -> Flags:
    """Brighter than half the brightest, which suits masks of 0 and 1 and lossy files alike."""
    brightest = picture.max(axis=2)
    white: Flags = brightest > brightest.max() // 2
    return white


def _read(name: str, path: str) -> Frame | None:
    if not path:
        return None
    try:
        picture = decode_picture(Path(path).expanduser().read_bytes(), upright=True)
    except OSError as error:
        raise InputError(f"{name} {path!r} cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name} {path!r}: {error}") from None
    if picture.dtype != np.uint8:
        raise InputError(f"{name} {path!r} is {picture.dtype}: save it with 8 bits a channel")
    return np.atleast_3d(picture)
