"""A picture of the empty scene, from the whole recording."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any

import cv2
import numpy as np

from olnt_ros.frames import Frame

SAMPLES = 12  # at least so many frames are kept, and fewer than twice as many
PIXELS = 1280 * 1024  # larger frames are halved
QUANTILES = (0.25, 0.75, 0.05, 0.95)  # of each pixel, tried in place of its median
DIFFERENT = 20  # grey levels
MOST_ADDED = 0.03  # the edges that replacing a ghost may add, against those that it removes


def learn_background(frames: Iterable[Frame]) -> Frame:
    """Each pixel's median over evenly spread frames, without objects that lingered there."""
    samples = _spread(frames)
    ranked = _sorted(list(samples))
    background = ranked[len(ranked) // 2].copy()
    quantiles = [ranked[round(share * (len(ranked) - 1))] for share in QUANTILES]
    for other in (samples[0], samples[-1], *quantiles):
        _replace_ghosts(background, other)
    return background


def _sorted(pictures: list[Any]) -> list[Frame]:
    """Each value by itself. Swapping whole pictures is many times faster than NumPy's sort."""
    for last in range(len(pictures) - 1, 0, -1):
        for i in range(last):
            pair = pictures[i : i + 2]
            pictures[i : i + 2] = np.minimum(*pair), np.maximum(*pair)
    return pictures


def _spread(frames: Iterable[Frame]) -> list[Frame]:
    """Without knowing how many will come. Frames of another shape than the first are left out."""
    samples: list[Frame] = []
    stride, shape = 1, None
    for index, frame in enumerate(frames):
        shape = shape or frame.shape
        if index % stride == 0 and frame.shape == shape:
            scale = 0.5 ** max(math.ceil(math.log(shape[0] * shape[1] / PIXELS, 4)), 0)
            small: Any = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            samples.append(small)
        if len(samples) == 2 * SAMPLES:
            samples, stride = samples[::2], 2 * stride
    return samples


def _replace_ghosts(background: Any, other: Any) -> None:
    """Where two pictures differ, the one with an outline around that region holds an object."""
    pictures, square = (background, other), np.ones((3, 3), np.uint8)
    differs = cv2.dilate((_largest(cv2.absdiff(*pictures)) > DIFFERENT).view(np.uint8), square)
    labels: Any
    count, labels = cv2.connectedComponents(differs)
    outline = differs > cv2.erode(differs, square, iterations=2)
    own, others = (_largest(cv2.morphologyEx(p, cv2.MORPH_GRADIENT, square)) for p in pictures)
    # A real stripe has an outline too, but it goes on at its ends, where the other picture breaks.
    removed, added = (
        np.bincount(labels[outline & (cv2.subtract(*pair) > DIFFERENT / 2)], minlength=count)
        for pair in ((own, others), (others, own))
    )
    cv2.copyTo(other, (added < MOST_ADDED * removed)[labels].view(np.uint8), background)


def _largest(picture: Any) -> Any:
    """Of each pixel's channels."""
    return reduce(cv2.max, cv2.split(picture))
