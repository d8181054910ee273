"""Deals trackers out, and gives them their work."""

from collections.abc import Iterable
from typing import Any

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers import Tracker, create_tracker
from olnt_ros.trackers.warmup import warm_up

Member = Tracker


class Crew:
    def __init__(self, count: int = 1) -> None:
        self.count = count

    def prepare(self, count: int, name: str) -> None:
        """Return when `count` processes have the kernels of the tracker `name` loaded."""
        self.count = count
        warm_up(name)

    def start(self, name: str, frame: Frame, box: Iterable[float], **options: Any) -> Member:
        return create_tracker(name, frame, box, **options)

    def locate(
        self,
        frame: Frame,
        jobs: Iterable[tuple[Member, float | None, PlacedMap | None, Box | None]],
    ) -> None:
        """Each job is (tracker, stamp, mask, expected). The results are in `tracker.estimate`."""
        for tracker, stamp, mask, expected in jobs:
            tracker.locate(frame, stamp, mask, expected)

    def learn(self, frame: Frame, jobs: Iterable[tuple[Member, PlacedMap | None]]) -> None:
        """Each job is (tracker, mask)."""
        for tracker, mask in jobs:
            tracker.learn(frame, mask)
