"""What every source of frames offers."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from olnt_ros.boxes import Detection
from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.stamps import SECOND, Order, StampOrder, seconds

DEFAULT_FPS = 30.0

_log = logging.getLogger(__name__)


class Record(NamedTuple):
    frame: Frame
    stamp: float  # seconds
    number: int  # from 1; a frame that could not be decoded leaves a gap
    nanoseconds: int  # the exact stamp
    frame_id: str = "camera"
    detections: list[Detection] | None = None  # from a bag's topic; None if it has none for this
    logged: int | None = None  # nanoseconds: when a bag received it

    @classmethod
    def at(cls, frame: Frame, number: int, nanoseconds: int, frame_id: str = "camera") -> "Record":
        return cls(frame, seconds(*divmod(nanoseconds, SECOND)), number, nanoseconds, frame_id)


class Source(ABC):
    """Frames in their recorded order. Each iteration starts from the first."""

    path: Path
    files: list[Path]  # everything that is read, which no output may replace
    fps: float
    length: int | None  # as declared; a damaged source holds fewer

    def __iter__(self) -> Iterator[Record]:
        """Skips frames that cannot be decoded, and warns of them."""
        read = skipped = 0
        problem = "it holds no frames"
        for item in self._read():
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
        records = islice(self._read(numbers), len(numbers))
        return {record.number: record.frame for record in records if isinstance(record, Record)}

    @abstractmethod
    def _read(self, only: Collection[int] | None = None) -> Iterator[Record | str]:
        """Each frame, or `only` those with these numbers; for a bad one, what is wrong with it."""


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


def rate_without_stamps(source: Source, first: Record) -> dict[str, float]:
    """The nodes cannot know a camera's rate, so we pass it on only where stamps don't carry it."""
    return {} if first.stamp else {"fps": source.fps}
