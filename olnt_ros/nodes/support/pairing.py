"""Holds each frame, for a bounded time, until what belongs to it has come. Needs no ROS."""

import math
from collections import deque
from typing import Generic, NamedTuple, TypeVar

from olnt_ros.boxes import Detection
from olnt_ros.frames import Frame

Item = TypeVar("Item")

_MOST_KEPT = 32  # of waiting frames, of early detections, and of foregrounds
_MISSES_TO_GIVE_UP = 3
_HITS_TO_RESUME = 10


class StampedDetections(NamedTuple):
    """What a detector said about the frame of one stamp."""

    stamp: float
    detections: list[Detection]
    foreground: Frame | None


class Pace:
    """Whether one source keeps up with the camera, and so is worth waiting for.

    A message answers its own frame and every earlier one, which the source must have skipped.
    """

    def __init__(self) -> None:
        self.present = False  # whether anybody publishes it
        self.keeps_up = True
        self._streak = 0  # of frames that speak against `keeps_up`
        self.restart()

    def restart(self) -> None:
        self._answered = -math.inf
        self._asked: deque[tuple[float, float]] = deque()

    def ask(self, stamp: float, deadline: float) -> None:
        if self.present:
            self._asked.append((stamp, deadline))

    def answer(self, stamp: float) -> None:
        self._answered = stamp

    def judge(self, now: float) -> None:
        while self._asked:
            stamp, deadline = self._asked[0]
            in_time = stamp <= self._answered
            if not in_time and now < deadline:
                return
            self._asked.popleft()
            self._streak = 0 if in_time == self.keeps_up else self._streak + 1
            if self._streak == (_MISSES_TO_GIVE_UP if self.keeps_up else _HITS_TO_RESUME):
                self.keeps_up, self._streak = in_time, 0

    def holds(self, stamp: float) -> bool:
        return self.present and self.keeps_up and self._answered < stamp


class Inbox(Pace, Generic[Item]):
    """A source whose messages are kept by their stamps."""

    def __init__(self) -> None:
        super().__init__()
        self._last: tuple[float, Item] | None = None

    def restart(self) -> None:
        super().restart()
        self.kept: dict[float, Item] = {}

    def add(self, stamp: float, item: Item) -> None:
        self._last, self.kept[stamp] = (stamp, item), item
        if len(self.kept) > _MOST_KEPT:
            del self.kept[next(iter(self.kept))]
        self.answer(stamp)

    def restore(self, stamp: float) -> None:
        """When a bag loops, a message may overtake the frame that causes the restart."""
        if self._last and self._last[0] == stamp:
            self.add(*self._last)


class Pairing(Generic[Item]):
    """Stamps are the camera's seconds; `now` and deadlines are a steady clock's."""

    def __init__(self) -> None:
        self.detections, self.foreground = Inbox[list[Detection]](), Inbox[Frame]()
        self.depth, self.pose = Pace(), Pace()
        self._paces = self.detections, self.foreground, self.depth, self.pose
        self.restart()

    def restart(self) -> None:
        self._waiting: deque[tuple[Item, float, float]] = deque()
        self._released = -math.inf
        for pace in self._paces:
            pace.restart()

    @property
    def deadline(self) -> float:
        """When to call `due` again, if nothing comes."""
        return self._waiting[0][2] if self._waiting else math.inf

    def add_frame(self, item: Item, stamp: float, deadline: float) -> None:
        if self._released == -math.inf:
            self.detections.restore(stamp)
            self.foreground.restore(stamp)
        self._waiting.append((item, stamp, deadline))
        for pace in self._paces:
            pace.ask(stamp, deadline)

    def due(self, now: float) -> list[Item]:
        """Release the frames that have nothing more to wait for."""
        for pace in self._paces:
            pace.judge(now)
        frames = []
        while self._waiting:
            item, stamp, deadline = self._waiting[0]
            patient = now < deadline and len(self._waiting) <= _MOST_KEPT
            if patient and any(pace.holds(stamp) for pace in self._paces):
                break
            self._waiting.popleft()
            self._released = stamp
            frames.append(item)
        return frames

    def take(self, until: float | None = None) -> StampedDetections | None:
        """The newest detections up to a stamp (or the last released), which outdate older ones."""
        until = self._released if until is None else until
        stamps = sorted(stamp for stamp in self.detections.kept if stamp <= until)
        if not stamps:
            return None
        detections = [self.detections.kept.pop(stamp) for stamp in stamps][-1]
        return StampedDetections(stamps[-1], detections, self.foreground.kept.pop(stamps[-1], None))
