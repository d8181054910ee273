"""Paints over an object in the background with the ground around it, once it has moved a bit.

That shows the whole of it at once, even if it is slow to leave the place where it stood. Its extent
is what stands out by minimum barrier distance; the height of that barrier is called its step.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.barrier import barrier_distances
from olnt_ros.detection.background import ABSORB, KEEP, Background
from olnt_ros.detection.blobs import PixelHistory
from olnt_ros.detection.camera import AlignedFrame
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import AREA, Flags, Integers, connected_regions, dilated
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_YOUNG = 5.0  # seconds for which frames are compared with the first
_PERIOD = 0.3  # seconds for which a change must hold; what sways swings back
_LEAST_RING = 150  # pixels
_MIN_PIXELS = 4
_RING_REACH, _PART_REACH = 0.5, 1.5  # how far the object may extend, in sides of what changed
_STEPS = (0.5, 0.8)  # to try, in shares of that change,
_LEAST_STEP = 20.0  # and at least in grey levels
_OUTLINE_CHANGE, _MOST_SWING, _GUESS_ERROR = 0.6, 0.4, 1 / 6  # of its step
_LEAST_UNMOVED = 0.05  # of its area; with less, there is nothing left to show
_LEAST_EXPLAINED = 0.3  # the share of its changed pixels that the guess must match
_STILL_CHANGED = 0.4  # of its outline
_PAINTED_BEFORE = 0.7  # of its area


class _Change(NamedTuple):
    """How frames have differed from a picture of late, in grey levels."""

    picture: Frame
    least: Frame
    most: Frame
    seeds: Flags


class _Painting(NamedTuple):
    window: Any
    picture: Frame  # as it was
    body: Flags
    step: float
    age: float  # the background's, at the time


class Inpainter:
    def __init__(
        self, background: Background, history: PixelHistory, empty: bool, p: Parameters
    ) -> None:
        self._background, self._history, self._p = background, history, p
        self._first = background.expected.copy()
        self._painted = np.zeros(history.covered.shape, bool)
        self._paintings: list[_Painting] = []
        self._due = np.inf if empty else _PERIOD / 2
        self._review_due = 0.0
        self._busy_until = 0.0  # bounds the work in a crowd
        self._range: tuple[Frame, Frame] | None = None

    def paint_slow_objects(self, view: AlignedFrame, updates: Frame) -> None:
        """A slow object smears a young background, but against the first frame it shows a ring."""
        if self._due > _YOUNG:
            return
        first, offset = np.empty_like(self._first), float(view.light.offset)
        for plane, gain, lit in zip(self._first, view.light.gain.tolist(), first):
            cv2.addWeighted(plane, gain, plane, 0, offset, lit)
        now = _difference(view.image, first)
        least, most = self._range or (now, now)
        self._range = least, most = np.minimum(least, now), np.maximum(most, now)
        if self._background.age < self._due:
            return
        self._due, self._range = self._background.age + _PERIOD, None
        change = _Change(first, least, most, (least > self._p.inpainting_change) & ~self._painted)
        rings = connected_regions(dilated(change.seeds.view(np.uint8), 2), 1).shapes
        for bounds in rings[rings[:, AREA] > _LEAST_RING, :4]:
            left, top, right, bottom = bounds
            ring = np.s_[..., top:bottom, left:right]
            kept = _difference(self._background.expected[ring], first[ring]) < _LEAST_STEP
            # The ghost of a walker is gone by now, and there is nothing left to paint over.
            if np.count_nonzero(kept[change.seeds[ring]]) >= _MIN_PIXELS:
                self._paint(view, change, bounds, updates, from_part=False)

    def paint_rest(self, view: AlignedFrame, bounds: Integers, updates: Frame) -> None:
        """At any age, paint over the object of which a part within `bounds` has been uncovered."""
        background = self._background
        if background.age < self._busy_until:
            return
        searched = updates[_window(bounds, _PART_REACH)].size / updates.size
        self._busy_until = max(self._busy_until, background.age - _PERIOD)
        self._busy_until += searched / self._p.inpainting_budget
        now = _difference(view.image, background.expected)
        change = _Change(background.expected, now, now, updates == ABSORB)
        self._paint(view, change, bounds, updates, from_part=True)

    def review(self, view: AlignedFrame, updates: Frame) -> None:
        """Take back what shows again just as it was: it had only been hidden, or has swung back."""
        age = self._background.age
        if age < self._review_due:
            return
        self._review_due = age + _PERIOD
        recent = [painting for painting in self._paintings if age - painting.age < _YOUNG]
        self._paintings = []
        for painting in recent:
            window, picture, body, step, _ = painting
            change = dilated(_difference(view.image[window], picture), 1)
            if (change[_outline(body)] > _OUTLINE_CHANGE * step).mean() > _STILL_CHANGED:
                self._paintings.append(painting)
            else:
                updates[window][body & (change <= step)] = ABSORB

    def _paint(
        self, view: AlignedFrame, change: _Change, bounds: Integers, updates: Frame, from_part: bool
    ) -> None:
        left, top, right, bottom = bounds.tolist()
        window = _window(bounds, _PART_REACH if from_part else _RING_REACH)
        seeds = np.zeros_like(change.seeds)
        seeds[top:bottom, left:right] = change.seeds[top:bottom, left:right]
        near = _Change._make(values[window] for values in change._replace(seeds=seeds))
        if np.count_nonzero(near.seeds) < _MIN_PIXELS:
            return
        own, step = _moved_body(near, self._p)
        if not own.any():
            return
        # Leaves change throughout, and a flag moves again and again: both are learned as noise.
        swing = np.median((near.most - near.least)[own])
        if swing > _MOST_SWING * step or self._painted[window][own].mean() > _PAINTED_BEFORE:
            return
        ground = _filled_in(near.picture, own)
        contrast = max(step, _difference(near.picture, ground)[own].mean())
        if from_part and ground[:, own].std(axis=1).max() > contrast / 2:
            return  # It may be the edge of a shadow, between two grounds.
        moved = own & (near.seeds if from_part else near.least > step)
        explained = moved & (_difference(view.image[window], ground) < near.most // 2)
        if explained.sum() < _LEAST_EXPLAINED * moved.sum():
            return

        background = self._background
        body, guess = np.zeros_like(seeds), np.empty_like(change.picture)
        unrepaired = _difference(background.expected[window], near.picture) <= step
        body[window], guess[window] = own & unrepaired, ground
        pixels = np.flatnonzero(body)
        background.replace(pixels, guess, view.light)
        background.variance.reshape(2, -1)[:, pixels] = (_GUESS_ERROR * step) ** 2
        self._history.inpainted(pixels, change.picture)
        self._painted |= body
        self._paintings.append(_Painting(window, near.picture.copy(), own, step, background.age))
        updates[body] = KEEP


def _window(bounds: Integers, reach: float) -> Any:
    left, top, right, bottom = bounds.tolist()
    margin = int(reach * max(right - left, bottom - top)) + 4
    return np.s_[
        ..., max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin
    ]


def _moved_body(change: _Change, p: Parameters) -> tuple[Flags, float]:
    """What holds seeds, stands out, and has changed all around; and by how much it stands out."""
    barriers, seeds = barrier_distances(change.picture), change.seeds.copy()
    least, most = dilated(change.least, 1), dilated(change.most, 1)
    changes = np.sort(change.least[seeds], kind="stable")
    contrast = float(changes[3 * len(changes) // 4])
    for share in _STEPS:
        step = max(share * contrast, _LEAST_STEP)
        salient = barriers > step
        outline = _outline(salient)
        labels: Any
        count, labels = cv2.connectedComponents(salient.view(np.uint8))
        tallies = np.zeros((5, count), np.int64)
        _tally(labels, outline, least, most, seeds, step, tallies)
        area, unmoved, length, changed, seeded = tallies
        chosen = (changed > p.inpainting_outline * length) & (unmoved > _LEAST_UNMOVED * area)
        chosen &= seeded >= _MIN_PIXELS
        for unbounded in (labels[1], labels[-2], labels[:, 1], labels[:, -2]):
            chosen[unbounded] = False
        if chosen.any():
            return dilated(chosen[labels].view(np.uint8), 1) > 0, step
    return np.zeros_like(seeds), step


@kernel
def _tally(
    labels: Any,
    outline: Flags,
    least: Frame,
    most: Frame,
    seeds: Flags,
    step: float,
    tallies: Integers,
) -> None:
    """For each region: its pixels, those unmoved, on its outline, changed there, and seeds."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                tallies[0, label] += 1
                tallies[1, label] += most[y, x] <= step
                tallies[2, label] += outline[y, x]
                tallies[3, label] += outline[y, x] & (least[y, x] > _OUTLINE_CHANGE * step)
                tallies[4, label] += seeds[y, x]


def _outline(shape: Flags) -> Flags:
    return shape & (dilated((~shape).view(np.uint8), 1) > 0)


def _difference(first: Frame, second: Frame) -> Frame:
    """The largest in any channel."""
    blue, green, red = map(cv2.absdiff, first, second)
    largest: Any = cv2.max(cv2.max(blue, green), red)
    return largest


def _filled_in(image: Frame, hole: Flags) -> Frame:
    """Each pixel of the hole takes the colour of the nearest one outside."""
    nearest: Any
    _, nearest = cv2.distanceTransformWithLabels(
        hole.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled: Frame = image[:, ~hole][:, nearest - 1]
    return filled
