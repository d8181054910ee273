"""The boxes that users choose, each held until its frame has been tracked. Needs no ROS."""

from collections import deque
from typing import NamedTuple

from olnt_ros.boxes import Box

_MOST_KEPT = 1000
_FURTHEST_AHEAD = 1.0  # seconds; a stamp beyond this is another clock's


class Choice(NamedTuple):
    box: Box
    stamp: float | None  # None: the latest frame
    name: str


class Choices:
    def __init__(self) -> None:
        self._held: deque[Choice] = deque(maxlen=_MOST_KEPT)

    def add(self, choice: Choice) -> None:
        self._held.append(choice)

    def withdraw(self, name: str) -> bool:
        named = [choice for choice in self._held if name and choice.name == name]
        for choice in named:
            self._held.remove(choice)
        return bool(named)

    def due(self, first: float, latest: float) -> list[Choice]:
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
