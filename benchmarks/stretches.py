"""Random stretches of the labelled video to fit on, some with the object hidden or out of view."""

from dataclasses import replace

import cv2
import numpy as np

from benchmarks.sequences import Sequence
from olnt_ros.boxes import Box
from olnt_ros.synthetic import render

LENGTH = 300  # frames
SLIDE, HOLD = 10, 15  # frames for an occluder to come or go, and to stay
# Between these shares of an object in view, it is neither labelled nor absent.
ABSENT_BELOW, PRESENT_ABOVE = 0.2, 0.6


def draw_stretch(whole: Sequence, random: np.random.Generator) -> Sequence:
    order = np.arange(len(whole.frames))
    if not whole.absent[-1] and random.random() < 0.25:
        order = order[::-1]
    if random.random() < 0.5:
        order = order[
            random.integers(np.isfinite(whole.truth[order, 0]).nonzero()[0][-1] * 2 // 3 + 1) :
        ]
    stride = int(random.choice([1, 1, 2, 3] if whole.fps > 15 else [1, 1, 1, 2]))
    stretch = whole.picked(order, whole.fps)
    stretch = stretch.picked(np.arange(len(stretch.frames))[::stride][:LENGTH], whole.fps / stride)
    if (kind := random.random()) < 0.2:
        stretch = cropped(stretch)
    elif kind < 0.4:
        stretch = occluded(stretch, random)
    return stretch.variant(
        random.choice(["plain", "loose", "tight", "shifted"], p=[0.7, 0.1, 0.1, 0.1])
    )


def cropped(stretch: Sequence) -> Sequence:
    """The view ends about halfway along the object's path, so it leaves and may return."""
    truth, width = stretch.truth.copy(), stretch.frames[0].shape[1]
    middles = truth[:, 0] + truth[:, 2] / 2
    left, right = 0, width
    if middles[0] < np.nanmedian(middles):
        right = int(np.clip(max(np.nanquantile(middles, 0.6), middles[0] + truth[0, 2]), 32, width))
    else:
        left = int(
            np.clip(min(np.nanquantile(middles, 0.4), middles[0] - truth[0, 2]), 0, width - 32)
        )
    shown = (np.minimum(truth[:, 0] + truth[:, 2], right) - np.maximum(truth[:, 0], left)) / truth[
        :, 2
    ]
    truth[:, 0] -= left
    frames = [frame[:, left:right] for frame in stretch.frames]
    return _partly_shown(replace(stretch, frames=frames, truth=truth), shown)


def occluded(stretch: Sequence, random: np.random.Generator) -> Sequence:
    """A piece from the far side of the first frame slides over the object's path and off again."""
    start = int(random.integers(25, 60))
    path = stretch.truth[start : start + HOLD]
    if len(stretch.frames) < start + HOLD + 2 * SLIDE or np.isnan(path).any():
        return stretch
    low, high = path[:, :2].min(axis=0), (path[:, :2] + path[:, 2:]).max(axis=0)
    cover = Box(*low, *(high - low)).grown(1.2)
    first = stretch.frames[0]
    height, width = first.shape[:2]
    w, h = min(round(cover.w), width // 3), min(round(cover.h), height // 3)
    x, y = 0 if cover.centre[0] > width / 2 else width - w, random.integers(height - h)
    look = cv2.flip(first[y : y + h, x : x + w], 1)
    frames, shown = list(stretch.frames), np.ones(len(stretch.frames))
    for index in range(start - SLIDE, start + HOLD + SLIDE):
        aside = max(start - index, 0) - max(index - start - HOLD, 0)
        place, box = cover.shifted(cover.w * aside / SLIDE, 0), Box(*stretch.truth[index])
        frames[index] = render(frames[index], [(look, place)])
        shown[index] = 1 - place.intersection(box).area / box.area
    return _partly_shown(replace(stretch, frames=frames), shown)


def _partly_shown(stretch: Sequence, shown: np.ndarray) -> Sequence:
    shown[0] = 1
    truth = np.where((shown < PRESENT_ABOVE)[:, None], np.nan, stretch.truth)
    return replace(stretch, truth=truth, absent=stretch.absent | (shown < ABSENT_BELOW))
