"""The handle of a tracker, wherever that lives."""

from typing import TYPE_CHECKING, Any

from olnt_ros.boxes import Box
from olnt_ros.crew.host import Host
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers import Estimate

if TYPE_CHECKING:
    from olnt_ros.crew.crew import Crew

MAX_WAITING = 256  # corrections, while a host gets no other work


class Member:
    """The crew has it locate and learn. The rest is as in a `Tracker`, freed when this is."""

    def __init__(self, crew: "Crew", host: Host, key: int, estimate: Estimate) -> None:
        self._crew, self.host, self.key, self.estimate = crew, host, key, estimate

    def __del__(self) -> None:
        self.post("drop")

    def correct(self, box: Box) -> None:
        self.estimate = self.estimate.corrected(box)
        self.post("correct", box)
        if len(self.host.waiting) > MAX_WAITING:
            self.host.send()

    def similarity(self, frame: Frame, box: Box, mask: PlacedMap | None = None) -> float:
        self._crew.turn_to(frame)
        return float(self._ask("similarity", frame, box, mask))

    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        self._crew.turn_to(frame)
        return PlacedMap(*self._ask("map_around", frame, box))

    def move_to(self, host: Host) -> None:
        tracker = self._ask("leave")
        self.host = host
        self.post("arrive", tracker)

    def post(self, method: str, *arguments: Any) -> None:
        """Have a call go with the host's next message."""
        self.host.waiting.append((self.key, method, *arguments))

    def _ask(self, method: str, *arguments: Any) -> Any:
        self.post(method, *arguments)
        self.host.send()
        return self.host.results().pop(self.key)
