"""Paints an object out of the reference image, once it has stirred.

That shows the whole of it at once, even if it is slow to leave the place where it stood.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from olnt_ros.barrier import barrier_distances
from olnt_ros.detection.camera import View
from olnt_ros.detection.history import History
from olnt_ros.detection.reference import ABSORB, KEEP, Reference, dilated
from olnt_ros.detection.regions import Flags, Integers, connected_regions
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_YOUNG = 5.0  # seconds for which frames are compared with the first
_PERIOD = 0.3  # seconds for which a change must hold; what sways swings back
_CHANGED = 40  # grey levels
_LEAST_RING = 150  # pixels
_RING_REACH, _PART_REACH = 0.5, 1.5  # how far the object may extend, in sides of what changed
_STEPS = (0.5, 0.8)  # its contrast to try, in shares of that change,
_LEAST_STEP = 20.0  # and at least in grey levels
_STIRRED = 0.7  # the share of its outline that must have changed,
_STIR = 0.6  # by this share of its step
_LEAST_UNMOVED = 0.05  # of its area; with less, there is nothing left to show
_LEAST_FORETOLD = 0.3  # the share of its changed pixels that the guess must explain
_MOST_SWING = 0.4  # of its step
_STILL_STIRRED = 0.4  # of its outline
_SEARCHES = 3.0  # image areas a second
_AGAIN = 0.7  # of its area
_GUESS_ERROR = 1 / 6  # of its step
_MIN_PIXELS = 4


class _Change(NamedTuple):
    """How frames have differed from a picture of late, in grey levels."""

    picture: Frame
    least: Frame
    most: Frame
    seeds: Flags


class _Erasure(NamedTuple):
    window: Any
    picture: Frame  # as it was
    body: Flags
    step: float
    age: float  # the reference's, at the time


class Eraser:
    def __init__(self, reference: Reference, history: History, empty: bool) -> None:
        self._reference, self._history = reference, history
        self._first = reference.expected.copy()
        self._erased = np.zeros(history.covered.shape, bool)
        self._erasures: list[_Erasure] = []
        self._due = np.inf if empty else _PERIOD / 2
        self._review_due = 0.0
        self._busy_until = 0.0  # bounds the work in a crowd
        self._range: tuple[Frame, Frame] | None = None

    def erase_stirred(self, view: View, lessons: Frame) -> None:
        """A slow object smears a young reference, but against the first frame it shows a ring."""
        if self._due > _YOUNG:
            return
        first = np.empty_like(self._first)
        for plane, gain, lit in zip(self._first, view.light.gain.tolist(), first):
            cv2.addWeighted(plane, gain, plane, 0, view.light.offset, lit)
        now = _difference(view.image, first)
        least, most = self._range or (now, now)
        self._range = least, most = np.minimum(least, now), np.maximum(most, now)
        if self._reference.age < self._due:
            return
        self._due, self._range = self._reference.age + _PERIOD, None
        change = _Change(first, least, most, (least > _CHANGED) & ~self._erased)
        rings = connected_regions(dilated(change.seeds.view(np.uint8), 2) > 0)
        for bounds in rings.bounds[rings.areas > _LEAST_RING]:
            self._erase(view, change, bounds, lessons, from_part=False)

    def erase_uncovered(self, view: View, bounds: Integers, lessons: Frame) -> None:
        """At any age, erase the object of which a part within `bounds` has been uncovered."""
        reference = self._reference
        if reference.age < self._busy_until:
            return
        searched = lessons[_window(bounds, _PART_REACH)].size / lessons.size
        self._busy_until = max(self._busy_until, reference.age - _PERIOD) + searched / _SEARCHES
        now = _difference(view.image, reference.expected)
        change = _Change(reference.expected, now, now, lessons == ABSORB)
        self._erase(view, change, bounds, lessons, from_part=True)

    def take_back(self, view: View, lessons: Frame) -> None:
        """What shows again just as it was had only been hidden, or has swung back."""
        if self._reference.age < self._review_due:
            return
        self._review_due = self._reference.age + _PERIOD
        recent = [e for e in self._erasures if self._reference.age - e.age < _YOUNG]
        self._erasures = []
        for erasure in recent:
            window, picture, body, step, _ = erasure
            change = dilated(_difference(view.image[window], picture), 1)
            if (change[_outline(body)] > _STIR * step).mean() > _STILL_STIRRED:
                self._erasures.append(erasure)
            else:
                lessons[window][body & (change <= step)] = ABSORB

    def _erase(
        self, view: View, change: _Change, bounds: Integers, lessons: Frame, from_part: bool
    ) -> None:
        left, top, right, bottom = bounds.tolist()
        window = _window(bounds, _PART_REACH if from_part else _RING_REACH)
        seeds = np.zeros_like(change.seeds)
        seeds[top:bottom, left:right] = change.seeds[top:bottom, left:right]
        near = _Change._make(values[window] for values in change._replace(seeds=seeds))
        if np.count_nonzero(near.seeds) < _MIN_PIXELS:
            return
        own, step = _stirred_body(near)
        if not own.any():
            return
        # Leaves change throughout, and a flag stirs again and again: both are learned as noise.
        swing = np.median((near.most - near.least)[own])
        if swing > _MOST_SWING * step or self._erased[window][own].mean() > _AGAIN:
            return
        ground = _filled_in(near.picture, own)
        if from_part and ground[:, own].std(axis=1).max() > step / 2:
            return  # It may be the edge of a shadow, between two grounds.
        moved = own & (near.least > step)
        foretold = moved & (_difference(view.image[window], ground) < near.most // 2)
        if foretold.sum() < _LEAST_FORETOLD * moved.sum():
            return

        body, guess = np.zeros_like(seeds), np.empty_like(change.picture)
        unrepaired = _difference(self._reference.expected[window], near.picture) <= step
        body[window], guess[window] = own & unrepaired, ground
        self._reference.replace(body, guess, view.light)
        self._reference.variance[:, body] = (_GUESS_ERROR * step) ** 2
        self._history.guessed(body, change.picture)
        self._erased |= body
        self._erasures.append(_Erasure(window, near.picture.copy(), own, step, self._reference.age))
        lessons[body] = KEEP


def _window(bounds: Integers, reach: float) -> Any:
    left, top, right, bottom = bounds.tolist()
    margin = int(reach * max(right - left, bottom - top)) + 4
    return np.s_[
        ..., max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin
    ]


def _stirred_body(change: _Change) -> tuple[Flags, float]:
    """What holds seeds, is walled off, and has changed all around; and the height of its wall."""
    barriers, seeds = barrier_distances(change.picture), change.seeds.copy()
    least, most = dilated(change.least, 1), dilated(change.most, 1)
    changes = np.sort(change.least[seeds], kind="stable")
    contrast = float(changes[3 * len(changes) // 4])
    for share in _STEPS:
        step = max(share * contrast, _LEAST_STEP)
        walled = barriers > step
        outline = _outline(walled)
        labels: Any
        count, labels = cv2.connectedComponents(walled.view(np.uint8))
        tallies = np.zeros((5, count), np.int64)
        _tally(labels, outline, least, most, seeds, step, tallies)
        area, unmoved, length, stirred, seeded = tallies
        chosen = (stirred > _STIRRED * length) & (unmoved > _LEAST_UNMOVED * area)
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
    """For each region: its pixels, those unmoved, on its outline, stirred there, and seeds."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                tallies[0, label] += 1
                tallies[1, label] += most[y, x] <= step
                tallies[2, label] += outline[y, x]
                tallies[3, label] += outline[y, x] & (least[y, x] > _STIR * step)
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
