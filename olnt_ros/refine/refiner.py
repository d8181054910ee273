"""Watches a scene through a recording, and then gives each frame's tracks with hindsight."""

import logging
from array import array
from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, groupby

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.refine.following_back import follow_back
from olnt_ros.refine.linking import link
from olnt_ros.refine.parameters import Parameters
from olnt_ros.refine.smoothing import SmoothedTrack
from olnt_ros.refine.tracklets import (
    COLUMNS,
    CONFIDENCE,
    CUT,
    LOG_H,
    LOG_W,
    STEP,
    TIME,
    Tracklet,
    box_of,
    row_of,
)
from olnt_ros.scene import Scene, Track
from olnt_ros.scene.history import SECONDS, Moment
from olnt_ros.scene.profile import CLEAR

VIEW_PERIOD = 0.3  # s
WHOLE = 0.7  # of the area that an object has once it is confirmed

_log = logging.getLogger(__name__)


class Refiner:
    """Call `observe` after each `scene.update`, and `tracks` at the end. It keeps no frames."""

    parameters = Parameters()

    def __init__(self, scene: Scene, count: int | None = None) -> None:
        """`count` is how many objects there are, chosen ones included."""
        most = scene.settings.max_objects
        if count is not None and count not in range(1, most + 1):
            raise InputError(f"count is {count!r}: give 1 to {most} objects, or raise max_objects")
        self._scene, self._count = scene, count and int(count)
        self._size = 0, 0
        self._times = array("d")
        self._camera: list[tuple[complex, complex]] = []  # its turn and shift into each frame
        self._open: dict[Hashable, Tracklet] = {}  # the latest of each of the scene's objects
        self._tracklets: list[Tracklet] = []  # those of confirmed objects
        self._recent: dict[float, tuple[int, list[Box]]] = {}  # step and boxes, by the scene's time

    def observe(self) -> None:
        now, candidates = self._scene.moments[-1], self._scene.candidates
        step = len(self._times)
        afresh = not step or now.time <= next(reversed(self._recent)) or now.size != self._size
        last = self._times[-1] if step else -CUT
        time = (last // CUT + 1) * CUT if afresh else last + now.dt
        self._times.append(time)
        self._camera.append(now.camera[:2])
        self._size = now.size
        boxes = [track.box for track in candidates.values() if track.number and track.placed]
        if afresh:
            self._recent.clear()
        self._recent[now.time] = step, boxes
        while (oldest := next(iter(self._recent))) < now.time - SECONDS:
            del self._recent[oldest]

        self._open = {key: tracklet for key, tracklet in self._open.items() if key in candidates}
        for key, track in candidates.items():
            if not track.unseen:
                tracklet = self._extend(key, track, now)
                due = track.number and time - tracklet.viewed_at > VIEW_PERIOD
                if due and _clear(track.box, boxes):
                    tracklet.add_view(now.signature(track.box), time)

    def _extend(self, key: Hashable, track: Track, now: Moment) -> Tracklet:
        """Add an object in sight to its latest tracklet, or after a break to a new one."""
        step, time, tracklet = len(self._times) - 1, self._times[-1], self._open.get(key)
        confirmed_before = bool(tracklet and tracklet.track.number)
        if not tracklet or time - tracklet.end > now.dt + self.parameters.break_after:
            tracklet = self._open[key] = Tracklet(replace(track, number=0))
        tracklet.values.extend(row_of(step, time, track))
        if track.number and not tracklet.track.number:
            self._tracklets.append(tracklet)
            for index in range(CONFIDENCE, len(tracklet.values), COLUMNS):
                tracklet.values[index] = track.confidence  # It existed all along.
            if now.blobs and not confirmed_before and not track.chosen:
                self._follow_back(tracklet, track.box)
        tracklet.track = track
        return tracklet

    def _follow_back(self, tracklet: Tracklet, confirmed: Box) -> None:
        """Before it was confirmed, the scene may have had only the part of it that stirred."""
        rows = tracklet.rows
        whole = np.exp(rows[:, LOG_W] + rows[:, LOG_H]) >= WHOLE * confirmed.area
        start = int(whole.argmax())
        earliest = rows[start, TIME] - self.parameters.follow_back
        earlier = []
        for moment in reversed(self._scene.moments):
            step, boxes = self._recent.get(moment.time, (-1, []))
            if 0 <= step <= rows[start, STEP] and self._times[step] >= earliest:
                earlier.append((moment, boxes))
        found = []
        if earlier and self._recent[earlier[0][0].time][0] == rows[start, STEP]:
            for moment, track in follow_back(box_of(rows[start]), earlier, self._scene.settings):
                step = self._recent[moment.time][0]
                found.append(row_of(step, self._times[step], track))
        reached = found[-1][STEP] if found else rows[start, STEP]
        parts = rows[rows[:, STEP] < reached].tolist(), reversed(found), rows[start:].tolist()
        tracklet.values = array("d", chain.from_iterable(chain(*parts)))

    def tracks(self) -> Iterator[list[Track]]:
        """For each frame that was observed."""
        times, camera, p = np.array(self._times), np.array(self._camera), self.parameters
        chains = self._chains()
        trajectories = [
            (SmoothedTrack.through(list(part), times, camera, p), model)
            for its, model in zip(chains, _named(chains))
            for _, part in groupby(its, lambda tracklet: tracklet.end // CUT)
        ]
        waiting = deque(sorted(trajectories, key=lambda pair: pair[0].steps.start))
        present: list[tuple[SmoothedTrack, Track]] = []
        for step in range(len(times)):
            while waiting and waiting[0][0].steps.start == step:
                present.append(waiting.popleft())
            present = [pair for pair in present if step in pair[0].steps]
            yield [trajectory.track(step, model) for trajectory, model in present]

    def _chains(self) -> list[list[Tracklet]]:
        """Each object's tracklets, in the order of appearance. Chosen tracks stay as they are."""
        p = self.parameters
        chosen: dict[int, list[Tracklet]] = {}
        for tracklet in self._tracklets:
            if tracklet.track.chosen:
                chosen.setdefault(tracklet.track.number, []).append(tracklet)
        others = [tracklet for tracklet in self._tracklets if not tracklet.track.chosen]
        if self._count is None:
            others = [t for t in others if t.rows[:, CONFIDENCE].max() > p.least_confidence]
        wanted = None if self._count is None else max(self._count - len(chosen), 0)
        chains = link(others, self._size, wanted, p) if others else []
        if wanted is None:
            least = min(p.shortest, self._times[-1] / 2) if chains else 0.0
            chains = [c for c in chains if sum(t.end - t.values[TIME] for t in c) >= least]
        elif len(chains) < wanted:
            found = len(chains) + len(chosen)
            _log.warning("count is %d, but only %d objects were found", self._count, found)
        return sorted([*chosen.values(), *chains], key=lambda its: its[0].values[STEP])


def _named(chains: Sequence[Sequence[Tracklet]]) -> Iterator[Track]:
    """A track with each object's id and class. Ids count from 1, around those of chosen tracks."""
    taken = {its[0].track.number for its in chains if its[0].track.chosen}
    numbers = (number for number in count(1) if number not in taken)
    for its in chains:
        labels: Counter[str] = Counter()
        for tracklet in its:
            labels[tracklet.track.label] += len(tracklet.values)
        track = replace(its[0].track, label=labels.most_common(1)[0][0])
        yield track if track.chosen else replace(track, id=str(n := next(numbers)), number=n)


def _clear(box: Box, boxes: Sequence[Box]) -> bool:
    """Whether other objects leave it free enough to show its own appearance."""
    return sum(box.intersection(other).area for other in boxes) < (1 + CLEAR) * box.area
