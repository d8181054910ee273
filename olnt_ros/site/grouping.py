"""Which tracks of different cameras show the same object."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from olnt_ros.clock import blend_rate
from olnt_ros.site.local_tracks import Estimates, LocalTrack

_MISALIGNMENT = 0.15  # metres: two cameras see different sides of an object
_FLOOR_EACH = 30.0  # square metres for each object, for the chance that two are near by accident
_LEAST_PEAK = 3.0  # however vague a track is, it matches what lies within 2.6 deviations
_TAIL = 4  # Student's degrees of freedom: a box is often far worse than usual
_WORST_RATIO = -4.0  # so that one wild box cannot outweigh a pair's past
_MEMORY = 1.0  # seconds
_NEIGHBOURS = 12  # comparing with no more keeps the cost linear


def log_ratios(one: Estimates, other: Estimates) -> Any:
    """For each pair of rows, the log-likelihood ratio of one object against two."""
    dx, dy = (one.positions - other.positions).T
    xx, xy, yy = (one.covariances + other.covariances).T
    xx, yy = xx + _MISALIGNMENT**2, yy + _MISALIGNMENT**2
    determinant = xx * yy - xy * xy
    squared = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant
    peak = np.maximum(np.log(_FLOOR_EACH / (2 * np.pi * np.sqrt(determinant))), _LEAST_PEAK)
    return peak - (_TAIL / 2 + 1) * np.log1p(squared / _TAIL)


def neighbours(points: Any, among: Any) -> tuple[Any, Any]:
    """Pairs of row numbers: each point with the nearest few."""
    count = min(_NEIGHBOURS, len(among))
    return np.repeat(np.arange(len(points)), count), cKDTree(among).query(points, count)[1].ravel()


class Grouping:
    """Groups anew at each step, so a camera that swaps two ids is outvoted within a second.

    Only each pair's affinity is remembered: its mean log-likelihood ratio of late.
    """

    def __init__(self) -> None:
        self._pairs: Any = np.zeros(0, np.int64)
        self._affinities: Any = np.zeros(0)
        self._weights: Any = np.zeros(0)  # how many steps each mean is worth

    def groups(
        self, tracks: Sequence[LocalTrack], estimates: Estimates, dt: float
    ) -> list[list[int]]:
        """Lists of row numbers, with at most one track of each camera."""
        numbers: dict[str, int] = {}
        cameras = [numbers.setdefault(track.camera, len(numbers)) for track in tracks]
        groups = [[row] for row in range(len(tracks))]
        seen_by = [{camera} for camera in cameras]
        serials = np.array([track.serial for track in tracks], np.int64)
        for one, other in self._matches(serials, np.array(cameras), estimates, dt):
            group, joining = groups[one], groups[other]
            if seen_by[group[0]].isdisjoint(seen_by[joining[0]]):
                seen_by[group[0]] |= seen_by[joining[0]]
                group += joining
                for row in joining:
                    groups[row] = group
        return [group for row, group in enumerate(groups) if group[0] == row]

    def _matches(self, serials: Any, cameras: Any, estimates: Estimates, dt: float) -> Any:
        """The pairs of rows that are likely one object, the likeliest first."""
        one, other = neighbours(estimates.positions, estimates.positions)
        apart = cameras[one] != cameras[other]
        one, other = one[apart], other[apart]
        low, high = (
            np.minimum(serials[one], serials[other]),
            np.maximum(serials[one], serials[other]),
        )
        pairs, first = np.unique(low << 32 | high, return_index=True)
        one, other = one[first], other[first]

        affinities = np.maximum(
            log_ratios(estimates.only(one), estimates.only(other)), _WORST_RATIO
        )
        _, now, then = np.intersect1d(pairs, self._pairs, assume_unique=True, return_indices=True)
        weights = np.ones(len(pairs))
        weights[now] += (1 - blend_rate(dt, _MEMORY)) * self._weights[then]
        affinities[now] += (1 - 1 / weights[now]) * (self._affinities[then] - affinities[now])
        self._pairs, self._affinities, self._weights = pairs, affinities, weights

        best = np.argsort(-affinities, kind="stable")[: (affinities > 0).sum()]
        return zip(one[best].tolist(), other[best].tolist())
