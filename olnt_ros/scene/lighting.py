"""Notices when the whole picture gets lighter or darker at once."""

import numpy as np

from olnt_ros.frames import Frame

SAMPLES_A_SIDE = 16
LEAST_CHANGE = 0.04


def lighting_gain(before: Frame, after: Frame) -> float:
    """The factor between two frames of one shape; exactly 1 for a change too small to matter."""
    down, across = (max(side // SAMPLES_A_SIDE, 1) for side in after.shape[:2])
    ratios = ((after[::down, ::across] + 4.0) / (before[::down, ::across] + 4.0)).ravel()
    middle = len(ratios) // 2
    gain = float(np.partition(ratios, middle)[middle])
    return gain if abs(gain - 1) > LEAST_CHANGE else 1.0
