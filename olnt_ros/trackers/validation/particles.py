"""The particle filter and its motion model (sections 3.1 and 3.2)."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.clock import blend_rate
from olnt_ros.trackers.validation.affine import ANGLE, SKEW, Poses, box_of, pose_of

Cost = Callable[[Poses, bool], NDArray[Any]]  # −log likelihood of each pose, finely or coarsely

# ε of Eq. 2 over NOISE_TIME seconds, in the order of a pose; x and y are in box sizes.
NOISE = np.array([0.07, 0.07, 0.03, 0.012, 0.004, 0.002])
NOISE_TIME = 0.04
LEAP = 4.3  # half of the first particles have this many times the noise in x and y
# The share of the velocity in Eq. 2. With all of it, errors feed on themselves.
DAMPING = np.array([0.4, 0.4, 0.4, 0.2, 0.2, 0.2])
# The share of the noise while the object is partly covered: the box would shrink away from that.
COVERED = np.array([1, 1, 0.5, 0.15, 0.15, 0.15])
SKEW_TIME = 2.0  # seconds in which a skew that nothing supports is undone
SHIFT_PRIOR, SHAPE_PRIOR = 0.05, 0.03

# Each layer: particles, the share of the noise in position and in shape, whether patches are fine.
LAYERS = ((240, 1.0, 0.5, False), (120, 0.4, 1.0, False), (40, 0.15, 0.5, True))
SURVIVORS = 8
AVERAGED = 6
MIN_SIDE = 4.0


class ParticleFilter:
    def __init__(self, box: Box, seed: int) -> None:
        self.pose = pose_of(box)
        self._velocity = np.zeros(6)
        self._least_side = min(box.w, box.h, MIN_SIDE)
        self._random = np.random.default_rng(seed)

    def predict(self, dt: float) -> Poses:
        """Eq. 2 without the noise."""
        pose = self.pose + DAMPING * self._velocity * min(dt, 0.5)
        pose[SKEW] *= 1 - blend_rate(dt, SKEW_TIME)
        return pose

    def scattered(self, spread: float, image_size: tuple[int, int]) -> Poses:
        """The pose at a random place in the image, about `spread` box sizes away."""
        pose = self.pose.copy()
        pose[:2] += self._random.normal(0, spread * box_of(pose).size, 2)
        sides = np.array(image_size)
        pose[:2] = np.abs((pose[:2] + sides) % (2 * sides) - sides)  # reflected at the borders
        return pose

    def estimate(self, predicted: Poses, dt: float, cost: Cost, covered: bool = False) -> Poses:
        """The mode of Eq. 1, by annealing: each layer is drawn around the best of the last."""
        size = box_of(predicted).size
        noise = NOISE * min(max(math.sqrt(dt / NOISE_TIME), 0.5), 2.0)
        noise[:2] *= size
        if covered:
            noise *= COVERED
        ranked = predicted[None]
        for layer, (count, shift, shape, fine) in enumerate(LAYERS):
            half = self._random.standard_normal((count // 2, 6))
            steps = np.concatenate([half, -half]) * (noise * (shift, shift, *[shape] * 4))
            if layer == 0:
                steps[::2, :2] *= LEAP
            steps[0] = 0
            particles = ranked[_parents(count, len(ranked))] + steps
            costs = cost(particles, fine) + _prior((particles - predicted) / noise)
            ranked = particles[costs.argsort()[:SURVIVORS]]
        best = ranked[:AVERAGED]
        same_mode = np.abs(best[:, :2] - best[0, :2]).max(axis=1) < 0.1 * size
        pose: Poses = best[same_mode].mean(axis=0)
        return pose

    def bounded(self, pose: Poses, image_size: tuple[int, int]) -> Poses:
        """The nearest pose whose centre is in the image and whose sides are sensible."""
        box, (width, height) = box_of(pose), image_size
        x, y = box.centre
        w, h = (min(max(side, self._least_side), max(image_size)) for side in (box.w, box.h))
        box = Box.around(min(max(x, 0), width), min(max(y, 0), height), w, h)
        return pose_of(box, pose[ANGLE], pose[SKEW])

    def advance(self, pose: Poses, dt: float) -> None:
        """Eq. 3."""
        self._velocity = (pose - self.pose) / max(dt, 1e-3)
        self.pose = pose

    def place(self, box: Box) -> None:
        """Put the object at rest at `box`, turned as it was."""
        self.pose = pose_of(box, self.pose[ANGLE], self.pose[SKEW])
        self._velocity = np.zeros(6)


@cache
def _parents(count: int, survivors: int) -> NDArray[np.intp]:
    """Systematic resampling by rank: the better a survivor, the more children."""
    return (np.linspace(0, 1, count, endpoint=False) ** 2 * survivors).astype(np.intp)


def _prior(steps: Poses) -> NDArray[np.float64]:
    """−log P(a_t | a_t−1) for steps in units of the noise: heavy-tailed in x and y."""
    squares = steps * steps
    shift = np.log1p((squares[:, 0] + squares[:, 1]) / 2)
    return SHIFT_PRIOR * shift + SHAPE_PRIOR * squares[:, 2:].sum(axis=1)
