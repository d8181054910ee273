"""Message stamps, handled alike in the nodes and offline."""

from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

SECOND = 10**9

_LATEST_FRAME = 1.0  # seconds; nothing arrives later than this, so time itself went back
_LATE_IN_A_ROW = 3
_SAME_IN_A_ROW = 3


def seconds(sec: int, nanosec: int) -> float:
    return sec + nanosec / SECOND


def nanoseconds(stamp: Any) -> int:
    """The exact value of a builtin_interfaces/Time."""
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def nearest(times: ArrayLike, stamps: ArrayLike, reach: float) -> NDArray[np.intp]:
    """For each stamp, the index of the nearest of `times`, or -1 if none is within reach.

    The times need not be sorted. Of two that are equally near, the later wins.
    """
    known, wanted = np.asarray(times), np.asarray(stamps)
    if not len(known):
        return np.full(wanted.shape, -1)
    order = np.argsort(known, kind="stable")
    after = np.searchsorted(known[order], wanted)
    earlier, later = order[np.clip([after - 1, after], 0, len(known) - 1)]
    best = np.where(abs(known[later] - wanted) <= abs(known[earlier] - wanted), later, earlier)
    return np.where(abs(known[best] - wanted) <= reach, best, -1)


class Order(Enum):
    NEXT = "next"
    LATE = "late"  # drop the frame
    STEPPED_BACK = "stepped back"  # the clock was corrected: use the frame, and keep the tracks
    JUMPED_BACK = "jumped back"  # reset, then use the frame


class StampOrder:
    """Tells apart a late frame, a clock that was corrected, and a bag that looped or sought."""

    def __init__(self) -> None:
        self._newest = self._before = 0.0
        self._late = self._same = 0

    @property
    def stuck_at(self) -> float:
        """The value at which the stamps have stopped, and so tell no more than zero does; or 0."""
        return self._newest if self._same >= _SAME_IN_A_ROW else 0.0

    def judge(self, stamp: float) -> Order:
        """Zero and repeated stamps are in order: some cameras send nothing else."""
        if stamp == 0:
            return Order.NEXT
        behind = self._newest - stamp
        if 0 < behind <= _LATEST_FRAME and self._late + 1 < _LATE_IN_A_ROW:
            self._late += 1
            return Order.LATE
        # One frame far ahead was a stray, if time goes on from the frame before it.
        goes_on = self._before and 0 < stamp - self._before <= _LATEST_FRAME
        self._before, self._newest, self._late = self._newest, stamp, 0
        self._same = 1 if behind else self._same + 1
        if behind <= 0:
            return Order.NEXT
        return Order.STEPPED_BACK if behind <= _LATEST_FRAME or goes_on else Order.JUMPED_BACK
