"""Fourier transforms of the search window, as two small matrix products each.

Pooled cells hold little at high frequencies and a filter spans few cells, so only those
frequencies and places are computed. At this size that is two to three times as fast as an FFT.
"""

from typing import Any

import numpy as np
from numpy import complex64, float32
from numpy.typing import NDArray

from olnt_ros.frames import Floats

Spectrum = NDArray[complex64]

SIDE = 40  # cells in the search window
BAND = 13  # the highest frequency kept, in cycles a window
DOWN, ACROSS = np.arange(-BAND, BAND + 1), np.arange(BAND + 1)  # real input: half are enough
MIDDLE = (SIDE - 1) / 2
PLACES = np.arange(SIDE) - MIDDLE


class Transform:
    """Between values at the places `xs` × `ys` and spectra, both as (..., row, column)."""

    def __init__(
        self, xs: NDArray[Any], ys: NDArray[Any], taper: NDArray[np.float64] | float = 1.0
    ) -> None:
        across = np.exp(-2j * np.pi / SIDE * np.outer(xs, ACROSS))
        down = np.exp(-2j * np.pi / SIDE * np.outer(DOWN, ys))
        self._across = (across * np.reshape(taper, (-1, 1))).astype(complex64).view(float32)
        self._down = (down * taper).astype(complex64)
        doubled = np.where(ACROSS > 0, 2, 1) / SIDE**2  # for the half that is left out
        self._back_across = (across * doubled).astype(complex64).view(float32).T.copy()
        self._back_down = down.conj().T.astype(complex64, order="C")

    def forward(self, values: Floats) -> Spectrum:
        spectrum: Spectrum = self._down @ (values @ self._across).view(complex64)
        return spectrum

    def inverse(self, spectrum: Spectrum) -> Floats:
        values: Floats = (self._back_down @ spectrum).view(float32) @ self._back_across
        return values
