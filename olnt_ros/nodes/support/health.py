"""What a node has to say about itself, in its log and its diagnostics."""

import time
from collections.abc import Callable

_SHOWN_FOR = 5.0  # seconds that a problem stays in the diagnostics after it last occurred


class Problems:
    """The latest problem of each kind."""

    def __init__(
        self, log: Callable[[str], object], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._log = log
        self._now = now
        self._latest: dict[str, tuple[str, float]] = {}
        self._logged: dict[str, float] = {}

    def report(self, kind: str, text: str, again_after: float = 30.0) -> None:
        """The log hears of one kind of problem at most once in `again_after` seconds."""
        now = self._now()
        self._latest[kind] = text, now
        if kind not in self._logged or now - self._logged[kind] >= again_after:
            self._logged[kind] = now
            self._log(text)

    def clear(self, kind: str) -> None:
        """It is over, so it will be news if it comes back."""
        self._latest.pop(kind, None)
        self._logged.pop(kind, None)

    def current(self) -> list[str]:
        now = self._now()
        return [text for text, when in self._latest.values() if now - when < _SHOWN_FOR]


class Timings:
    """The cost of each frame and its age when done, averaged between two reports."""

    def __init__(self) -> None:
        self.frames = 0
        self._restart()

    def add(self, processing: float, latency: float | None) -> None:
        self.frames += 1
        self._processing.append(processing)
        if latency is not None:
            self._latency.append(latency)

    def take(self) -> dict[str, object]:
        values = {
            "frames processed": self.frames,
            "processing time (ms)": _mean_milliseconds(self._processing),
            "latency (ms)": _mean_milliseconds(self._latency),
        }
        self._restart()
        return values

    def _restart(self) -> None:
        self._processing: list[float] = []
        self._latency: list[float] = []


def _mean_milliseconds(samples: list[float]) -> str:
    return f"{1000 * sum(samples) / len(samples):.1f}" if samples else "unknown"
