"""From 16 bits to 8, with a mapping that holds still from frame to frame."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Frame

_FULL = 65535
_WIDE = _FULL / 8  # a picture that spreads over this much was meant for the whole range
_EASING = 0.02  # per frame: slow enough for a background model to follow


class SensorBits:
    """Scales colour, which cameras leave in the low 10, 12 or 14 bits, or spread over all 16."""

    def __init__(self) -> None:
        self._top = 1023

    def __call__(self, image: NDArray[Any]) -> Frame:
        while self._top < _FULL and image.max() > self._top:
            self._top = 4 * self._top + 3
        scaled: Any = cv2.convertScaleAbs(image, alpha=255 / self._top)
        return scaled


class ThermalContrast:
    """Stretches the sliver of the range that a grey picture uses.

    The curve's tails flatten without clipping, so a hot object can enter and keep some texture
    while the background keeps its grey levels. The curve moves only when the whole view does.
    """

    def __init__(self) -> None:
        self._window: NDArray[np.float64] | None = None  # the scene's middle and spread
        self._table = np.empty(0, np.uint8)
        self._settling = False

    def __call__(self, image: NDArray[Any]) -> Frame:
        self._follow(image)
        if self._table.size:
            return _looked_up(self._table, image)
        scaled: Any = cv2.convertScaleAbs(image, alpha=255 / _FULL)
        return scaled

    def _follow(self, image: NDArray[Any]) -> None:
        stride = max(image.shape[1] // 48, 1)
        sample = image[::stride, :-1:stride].astype(np.float32)
        noise = np.abs(image[::stride, 1::stride] - sample).mean()
        low, high = np.percentile(sample, (1, 99))
        # The floor keeps a blank wall from turning into amplified noise.
        wanted = np.array([(low + high) / 2, max(high - low, np.clip(100 * noise, 32, 512))])
        if self._window is None:
            self._move(wanted)
            return
        middle, spread = self._window
        outside = np.mean(np.abs(sample - middle) > spread)
        if outside > 0.75:
            self._move(wanted)
        elif self._settling or outside > 0.3 or wanted[1] < spread / 4 < _WIDE / 4:
            self._move(self._window + _EASING * (wanted - self._window))
            self._settling = spread < _WIDE and np.abs(wanted - self._window).max() > spread / 10

    def _move(self, window: NDArray[np.float64]) -> None:
        if window[1] >= _WIDE:
            self._window, self._table = np.array([_FULL / 2, _FULL]), np.empty(0, np.uint8)
            return
        offset = (np.arange(_FULL + 1) - window[0]) * (2 / window[1])
        self._window = window
        self._table = (128 + 128 * offset / (1 + np.abs(offset))).astype(np.uint8)


def _looked_up(table: NDArray[np.uint8], image: NDArray[Any]) -> Frame:
    """In bands, because `take` first widens its indices to 64 bits: a band's stay in the cache."""
    result, rows = np.empty(image.shape, np.uint8), 32_768 // image.shape[1]
    for top in range(0, len(image), rows):
        table.take(image[top : top + rows], out=result[top : top + rows], mode="wrap")
    return result
