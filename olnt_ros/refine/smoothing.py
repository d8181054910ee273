"""From an object's tracklets to a box in every frame of its life."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from olnt_ros.refine.parameters import Parameters
from olnt_ros.refine.tracklets import (
    ANGLE,
    CONFIDENCE,
    LOG_H,
    LOG_W,
    STEP,
    TIME,
    Tracklet,
    X,
    Y,
    box_of,
)
from olnt_ros.scene import Track
from olnt_ros.scene.tables import Flags, Numbers
from olnt_ros.trackers import State

Complex = NDArray[np.complex128]

FILLED_CONFIDENCE = 0.5  # against that at the gap's ends


@dataclass(frozen=True)
class SmoothedTrack:
    """Each array has an entry for every frame from the object's first to its last."""

    rows: Numbers
    velocity: Numbers
    unseen: Numbers  # seconds since it was last seen
    placed: Flags

    @classmethod
    def through(
        cls, chain: Sequence[Tracklet], times: Numbers, camera: Complex, p: Parameters
    ) -> "SmoothedTrack":
        """Where tracklets overlap, the later one counts.

        `times` are those of all frames, and `camera` has the turn and shift into each.
        """
        known = np.concatenate([tracklet.rows for tracklet in reversed(chain)])
        known = known[np.unique(known[:, STEP], return_index=True)[1]]
        steps = np.arange(int(known[0, STEP]), int(known[-1, STEP]) + 1)
        times = times[steps]
        # The camera's jolts are no noise: take them out, and put them back at the end.
        carried = _carried(_interpolated(known, times), camera[steps])
        known[:, X : Y + 1] -= carried[known[:, STEP].astype(int) - steps[0]]
        rows = _interpolated(known, times)
        rows[:, STEP] = steps
        before = known[np.searchsorted(known[:, STEP], steps, "right") - 1]
        after = known[np.searchsorted(known[:, STEP], steps)]
        size = np.exp(rows[:, LOG_W : LOG_H + 1].mean(axis=1))
        stayed = np.linalg.norm((after - before)[:, X : Y + 1], axis=1) < size
        placed = stayed | (after[:, TIME] - before[:, TIME] <= p.longest_fill)
        velocity: Numbers = np.zeros((len(rows), 2))
        if len(rows) > 1:
            speed = np.linalg.norm(np.gradient(rows[:, X : Y + 1], times, axis=0), axis=1) / size
            width = min(p.smoothing, p.smoothing_length / (float(np.median(speed)) + 1e-6))
            boxes = rows[:, X : LOG_H + 1]
            boxes[:] = smoothed(boxes, width / float(np.median(np.diff(times))))
            rows[:, X : Y + 1] += carried
            velocity = np.gradient(rows[:, X : Y + 1], times, axis=0)
        return cls(rows, velocity, times - before[:, TIME], placed)

    @property
    def steps(self) -> range:
        return range(int(self.rows[0, STEP]), int(self.rows[-1, STEP]) + 1)

    def track(self, step: int, model: Track) -> Track:
        """With the id and class of `model`."""
        index = step - self.steps.start
        row, unseen, placed = self.rows[index], float(self.unseen[index]), bool(self.placed[index])
        state = State.LOST if not placed else State.OCCLUDED if unseen else State.TRACKED
        return Track(
            id=model.id,
            number=model.number,
            box=box_of(row),
            confidence=float(row[CONFIDENCE]) * placed * (FILLED_CONFIDENCE if unseen else 1.0),
            state=state,
            angle=float(row[ANGLE]),
            velocity=tuple(self.velocity[index].tolist()),
            age=float(row[TIME] - self.rows[0, TIME]),
            unseen=unseen,
            label=model.label,
            placed=placed,
            chosen=model.chosen,
        )


def _interpolated(known: Numbers, times: Numbers) -> Numbers:
    return np.column_stack([np.interp(times, known[:, TIME], column) for column in known.T])


def _carried(rows: Numbers, camera: Complex) -> Numbers:
    """How far the camera's motion has moved the background behind an object."""
    turn, shift = camera[1:].T
    steps = (turn - 1) * (rows[:-1, X] + 1j * rows[:-1, Y]) + shift
    path = np.cumsum(np.append(0, steps))
    return np.column_stack([path.real, path.imag])


def smoothed(values: Numbers, width: float) -> Numbers:
    """By a Gaussian of `width` rows. The ends are continued in a line, so that they do not lag."""
    margin = min(int(4 * width) + 1, len(values) - 1)
    padded = np.pad(values, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    result: Numbers = gaussian_filter1d(padded, max(width, 0.1), axis=0, mode="nearest")
    return result[margin:-margin]
