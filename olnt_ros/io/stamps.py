"""Message stamps, handled alike in the nodes and offline."""

from enum import Enum
from typing import Any

SECOND = 10**9

_LATEST_FRAME = 1.0  # seconds; nothing arrives later than this, so time itself went back
_LATE_IN_A_ROW = 3


def seconds(sec: int, nanosec: int) -> float:
    return sec + nanosec / SECOND


def nanoseconds(stamp: Any) -> int:
    """The exact value of a builtin_interfaces/Time."""
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


class Order(Enum):
    NEXT = "next"
    LATE = "late"  # drop the frame
    JUMPED_BACK = "jumped back"  # reset, then use the frame


class StampOrder:
    """Tells a frame that came late from a bag that looped or sought back."""

    def __init__(self) -> None:
        self._newest = 0.0
        self._late = 0

    def judge(self, stamp: float) -> Order:
        """Zero and repeated stamps are in order: some cameras send nothing else."""
        if stamp == 0:
            return Order.NEXT
        behind = self._newest - stamp
        if 0 < behind <= _LATEST_FRAME and self._late + 1 < _LATE_IN_A_ROW:
            self._late += 1
            return Order.LATE
        self._newest, self._late = stamp, 0
        return Order.JUMPED_BACK if behind > 0 else Order.NEXT
