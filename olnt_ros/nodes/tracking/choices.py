"""What users choose: a box, or the nearest of a class. Needs no ROS."""

import math
from collections import deque
from typing import NamedTuple

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.localizer import Location
from olnt_ros.scene import Track
from olnt_ros.trackers import State

_MOST_KEPT = 1000
_FURTHEST_AHEAD = 1.0  # seconds; a stamp beyond this is another clock's


class ChosenBox(NamedTuple):
    box: Box
    stamp: float | None  # None: the latest frame
    name: str


class PendingBoxes:
    """Holds each box until its frame has been tracked."""

    def __init__(self) -> None:
        self._held: deque[ChosenBox] = deque(maxlen=_MOST_KEPT)

    def add(self, choice: ChosenBox) -> None:
        self._held.append(choice)

    def withdraw(self, name: str) -> bool:
        named = [choice for choice in self._held if name and choice.name == name]
        for choice in named:
            self._held.remove(choice)
        return bool(named)

    def due(self, first: float, latest: float) -> list[ChosenBox]:
        """Those to apply, now that the frames from stamp `first` to `latest` have been tracked."""
        ready = []
        for _ in range(len(self._held)):
            choice = self._held.popleft()
            ahead = 0.0 if choice.stamp is None else choice.stamp - latest
            if 0 < ahead <= _FURTHEST_AHEAD:
                self._held.append(choice)
            elif ahead > 0 or first == latest:  # no frame of its stamp was seen, or will be
                ready.append(choice._replace(stamp=None))
            else:
                ready.append(choice)
        return ready


def nearest(objects: list[Track], places: dict[int, Location], label: str) -> tuple[str, str]:
    """The id of the nearest object in sight that has this class, or any; and a description."""
    in_sight = [track for track in objects if track.state is State.TRACKED]
    wanted = [track for track in in_sight if label in ("", track.label)]
    if not wanted:
        classes = ", ".join(sorted({track.label or "objects with no class" for track in in_sight}))
        raise InputError(f"no {label or 'object'} is in sight; there is: {classes or 'nothing'}")
    ranges = {
        track.id: math.hypot(*place.position)
        for track in wanted
        if (place := places.get(track.number)) and place.position is not None
    }
    # One with no position may be too near to have any, so then all are judged by their size.
    if len(ranges) == len(wanted):
        name = min(ranges, key=ranges.__getitem__)
        return name, f"track {name}, at {ranges[name]:.1f} m the nearest of {len(wanted)}"
    name = max(wanted, key=lambda track: track.box.area).id
    return name, f"track {name}, the largest of {len(wanted)} in the image"
