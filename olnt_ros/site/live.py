"""Runs the merger on cameras' reports as they arrive. Time is that of their stamps."""

import math
from collections.abc import Iterable
from statistics import median_high

from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import MergedTrack, Merger


class LiveMerger:
    """The cameras' median stamp is the rig's time, so one wrong clock cannot stop the others."""

    def __init__(self, merger: Merger, rate: float) -> None:
        self.merger, self.rate = merger, rate
        self.reset()

    def reset(self) -> None:
        self.merger.reset()
        self._heard: dict[str, tuple[float, float]] = {}  # each camera's last stamp and arrival
        self._merged = -math.inf

    def take(
        self, camera: str, stamp: float, tracks: Iterable[FloorMeasurement], arrival: float
    ) -> list[MergedTrack] | None:
        """The objects at this stamp, if a result is due."""
        self._heard[camera] = stamp, arrival
        now, patience = median_high(self._alive(arrival).values()), self.merger.settings.max_delay
        if abs(stamp - now) > patience:
            return None
        if now < self._merged - 2 * patience:  # a bag has looped
            self.merger.reset()
            self._merged = -math.inf
        self.merger.add(camera, stamp, tracks)
        if self._merged > -math.inf and round(stamp * self.rate) <= round(self._merged * self.rate):
            return None
        self._merged = stamp
        return self.merger.merge(stamp)

    def leads(self, arrival: float) -> dict[str, float]:
        """For each camera that is alive, the seconds by which its stamps are ahead of the rig's."""
        alive = self._alive(arrival)
        now = median_high(alive.values()) if alive else 0.0
        return {camera: stamp - now for camera, stamp in alive.items()}

    def _alive(self, arrival: float) -> dict[str, float]:
        since = arrival - 2 * self.merger.settings.max_delay
        return {camera: stamp for camera, (stamp, when) in self._heard.items() if when >= since}
