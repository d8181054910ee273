"""What every source of frames offers."""

import logging
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from olnt_ros.boxes import Detection
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.stamps import SECOND, Order, StampOrder, seconds

DEFAULT_FPS = 30.0
ALL_FRAMES = range(1, sys.maxsize)

Item = TypeVar("Item")

_log = logging.getLogger(__name__)


class Record(NamedTuple):
    frame: Frame
    stamp: float  # seconds
    number: int  # from 1; a frame that was dropped or could not be decoded leaves a gap
    nanoseconds: int  # the exact stamp
    frame_id: str = "camera"
    detections: list[Detection] | None = None  # from a bag's topic; None if it has none for this
    logged: int | None = None  # nanoseconds: when it was received, if its stamp is a real time

    @classmethod
    def at(cls, frame: Frame, number: int, nanoseconds: int, frame_id: str = "camera") -> "Record":
        return cls(frame, seconds(*divmod(nanoseconds, SECOND)), number, nanoseconds, frame_id)


class Source(ABC):
    """Frames in their recorded order. Each iteration starts from the first."""

    path: Path | str  # or a camera's name
    files: list[Path]  # everything that is read, which no output may replace
    fps: float
    length: int | None  # as declared; a damaged source holds fewer
    numbers = ALL_FRAMES  # the frames that were asked for
    live = False
    while_waiting: Callable[[], None] = staticmethod(
        lambda: None
    )  # called while a camera is silent

    @property
    def expected(self) -> int | None:
        """How many frames an iteration should give."""
        return self.length and len(self.numbers[: max(self.length - self.numbers.start + 1, 0)])

    def __iter__(self) -> Iterator[Record]:
        """Skips frames that cannot be decoded, and warns of them."""
        read = skipped = 0
        start = self.numbers.start
        problem = f"it ends before frame {start}" if start > 1 else "it holds no frames"
        for item in self._read(self.numbers):
            if isinstance(item, Record):
                if skipped and not read:
                    _log.warning("%s: skipped %s", self.path, problem)
                read += 1
                yield item
                continue
            skipped += 1
            if skipped == 1:
                problem = item
                if read:
                    _log.warning("%s: skipped %s", self.path, problem)
        if not read:
            raise InputError(f"cannot read {self.path}: {problem}")
        if skipped > 1:
            _log.warning("%s: skipped %d of %d frames", self.path, skipped, read + skipped)

    def stamps(self) -> dict[int, int]:
        """Each frame's number and its stamp in nanoseconds."""
        return {record.number: record.nanoseconds for record in self}

    def pick(self, numbers: Collection[int]) -> dict[int, Frame]:
        """A few frames by their numbers, without the cost of decoding the rest."""
        records = self._read(sorted(numbers)) if numbers else ()
        return {record.number: record.frame for record in records if isinstance(record, Record)}

    @abstractmethod
    def _read(self, only: Sequence[int]) -> Iterator[Record | str]:
        """The frames with these numbers, which are sorted; for a bad one, what is wrong with it."""


def numbered(items: Iterable[Item], only: Sequence[int]) -> Iterator[tuple[int, Item]]:
    """The items with these sorted numbers, counted from 1. Later ones are not read."""
    pairs = takewhile(lambda pair: pair[0] <= only[-1], enumerate(items, 1))
    return (pair for pair in pairs if pair[0] in only)


def frame_range(start: int | None, end: int | None) -> range:
    """From `start` to `end`, both included."""
    first = 1 if start is None else start
    if not 1 <= first < ALL_FRAMES.stop:
        raise InputError(f"start is {start}: frames count from 1")
    if end is not None and end < first:
        raise InputError(f"end is {end}: give the number of the last frame, {first} or more")
    return ALL_FRAMES[first - 1 : end]


def nominal_stamp(number: int, fps: float) -> int:
    """Nanoseconds at a steady rate. They start at 1 s, because ROS reads 0 as no stamp."""
    return SECOND + round((number - 1) * SECOND / fps)


def in_order(records: Iterable[Record]) -> Iterator[tuple[Record, bool]]:
    """Each frame that a node would use, and whether time jumped back before it."""
    order, late, stuck = StampOrder(), 0, False
    for record in records:
        verdict = order.judge(record.stamp)
        if verdict is Order.LATE:
            late += 1
            continue
        if verdict is Order.JUMPED_BACK:
            _log.warning("time jumps back at frame %d: starting afresh", record.number)
        if order.stuck_at and not stuck:
            stuck = True
            _log.warning("the stamps are stuck at frame %d: assuming a steady rate", record.number)
        yield record, verdict is Order.JUMPED_BACK
    if late:
        _log.warning("dropped %d frames that were older than the one before", late)


def rate_without_stamps(source: Source, first: Record) -> dict[str, Any]:
    """The nodes cannot know a camera's rate, so we pass it on only where stamps don't carry it."""
    return {} if first.stamp else {"fps": source.fps}
