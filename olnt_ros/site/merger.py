"""One id for each object, from the tracks of any number of cameras over one floor."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from olnt_ros.geometry import kalman
from olnt_ros.settings.site import MergingSettings
from olnt_ros.site.global_tracks import GlobalIds, Group
from olnt_ros.site.grouping import Grouping
from olnt_ros.site.local_tracks import LocalTrack, fused, predicted
from olnt_ros.site.measurement import Covariance, FloorMeasurement

_MEMORY = 60.0  # seconds in which a track that its own camera finds again keeps its merged id
_CELL = 2.0  # metres
_CLEARLY_BETTER = 2.0  # a ratio of variances
_FARTHEST = 1e9  # metres
_VAGUEST = 1e6  # square metres


class MergedTrack(NamedTuple):
    id: int  # counts from 1 and is never reused
    x: float  # metres
    y: float
    velocity: tuple[float, float] | None
    covariance: Covariance
    label: str
    sources: list[tuple[str, str]]  # each camera that sees it with its own id, the best view first


@dataclass
class _CameraState:
    run: int
    time: float
    tracks: dict[str, LocalTrack] = field(default_factory=dict)  # by id; hidden ones too
    in_sight: list[LocalTrack] = field(default_factory=list)
    # The least variance with which it has seen anything in each cell of the floor.
    coverage: dict[tuple[float, float], float] = field(default_factory=dict)


class Merger:
    """`add` each camera's tracks as they come, and `merge` whenever an answer is wanted."""

    def __init__(self, settings: MergingSettings | None = None) -> None:
        self.settings = settings or MergingSettings()
        kalman.warm_up()
        self._serials = count()
        self._ids = GlobalIds()
        self.reset()

    def reset(self) -> None:
        """Forget everything but which ids have been used."""
        self._cameras: dict[str, _CameraState] = {}
        self._grouping = Grouping()
        self._ids.reset()
        self._time = self._tidied = -math.inf

    def add(self, camera: str, time: float, measurements: Iterable[FloorMeasurement]) -> None:
        """All that a camera sees at one time, even if that is nothing."""
        state = self._cameras.get(camera)
        if state is None or abs(time - state.time) > 2 * self.settings.max_delay:
            # It may have been restarted, and then its ids mean other objects.
            state = self._cameras[camera] = _CameraState(next(self._serials), time)
        if time < state.time:
            return
        state.time, state.in_sight = time, []
        for measured in {
            measured.id: measured for measured in measurements if _usable(measured)
        }.values():
            if track := state.tracks.get(measured.id):
                track.update(measured, time)
            else:
                track = LocalTrack(next(self._serials), camera, state.run, measured, time)
                state.tracks[measured.id] = track
            state.in_sight.append(track)
            cell, variance = _cell_and_variance(measured)
            if variance < state.coverage.get(cell, math.inf):
                state.coverage[cell] = variance

    def merge(self, time: float) -> list[MergedTrack]:
        """Every object that some camera sees, carried to this time, in the order of their ids."""
        time = max(time, self._time)
        dt, self._time = time - self._time, time
        self._forget(time)
        live = [c for c in self._cameras.values() if abs(time - c.time) <= self.settings.max_delay]
        tracks = [track for camera in live for track in camera.in_sight]
        if not tracks:
            return []

        estimates = predicted(tracks, time)
        groups = self._grouping.groups(tracks, estimates, dt)
        group_of = np.empty(len(tracks), np.int64)
        group_of[[row for group in groups for row in group]] = np.repeat(
            np.arange(len(groups)), list(map(len, groups))
        )
        objects = fused(estimates, group_of)

        weights = (estimates.covariances[:, ::2].sum(axis=1) ** -0.5).tolist()
        members = [
            [(tracks[row], weights[row]) for row in sorted(group, key=lambda row: -weights[row])]
            for group in groups
        ]
        credible = partial(_credible, live)
        numbers = self._ids.assign(members, objects, time, self.settings.forget_after, credible)
        rows = zip(numbers, np.hstack(objects).tolist(), members)
        return sorted(_merged(*row) for row in rows if row[0])

    def _forget(self, time: float) -> None:
        if time - self._tidied >= 1:
            self._tidied, before = time, time - _MEMORY
            self._ids.forget(before)
            for camera in self._cameras.values():
                camera.tracks = {id_: t for id_, t in camera.tracks.items() if t.time >= before}


def _credible(cameras: list[_CameraState], group: Group) -> bool:
    """False if only one camera sees it, and a working camera with a better view there does not."""
    (track, _), *others = group
    cell, variance = _cell_and_variance(track.latest)
    return bool(others) or not any(
        _CLEARLY_BETTER * camera.coverage.get(cell, math.inf) < variance
        for camera in cameras
        if camera.in_sight and camera.run != track.run
    )


def _cell_and_variance(measured: FloorMeasurement) -> tuple[tuple[float, float], float]:
    return (measured.x // _CELL, measured.y // _CELL), measured.covariance[0] + measured.covariance[
        2
    ]


def _usable(measured: FloorMeasurement) -> bool:
    xx, xy, yy = measured.covariance
    sound = xx >= 0 <= yy and xx + yy < _VAGUEST and xy * xy <= xx * yy
    return sound and abs(measured.x) + abs(measured.y) < _FARTHEST


def _merged(number: int, state: list[float], members: Group) -> MergedTrack:
    x, y, vx, vy, xx, xy, yy = state
    label = next((track.latest.label for track, _ in members if track.latest.label), "")
    sources = [(track.camera, track.latest.id) for track, _ in members]
    velocity = None if math.isnan(vx) else (vx, vy)
    return MergedTrack(number, x, y, velocity, (xx, xy, yy), label, sources)
