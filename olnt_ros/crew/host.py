"""A process's trackers, and the calls that wait to be made on them."""

from collections.abc import Iterable
from typing import Any

from olnt_ros.trackers import Tracker, create_tracker
from olnt_ros.trackers.warmup import warm_up

Call = tuple[Any, ...]  # a tracker's key, the name of a method, and its arguments
Results = dict[int, Any]  # by key, of each tracker's last call


class Host:
    """Keeps trackers in this process. A `Worker` does the same in another."""

    def __init__(self) -> None:
        self.waiting: list[Call] = []
        self._trackers: dict[int, Tracker] = {}
        self._results: Results = {}

    def send(self) -> None:
        """Have the waiting calls made, in order."""
        calls, self.waiting = self.waiting, []
        self._results = self.run(calls)

    def results(self) -> Results:
        """Those of the calls that were sent last."""
        return self._results

    def run(self, calls: Iterable[Call]) -> Results:
        trackers, results = self._trackers, {}
        for key, method, *arguments in calls:
            if method == "warm_up":
                warm_up(*arguments)
            elif method == "start":
                name, frame, box, mask, options = arguments
                trackers[key] = create_tracker(name, frame, box, mask=mask, **options)
            elif method == "drop":
                trackers.pop(key, None)
            elif method == "leave":
                results[key] = trackers.pop(key)
            elif method == "arrive":
                (trackers[key],) = arguments
            else:
                results[key] = getattr(trackers[key], method)(*arguments)
        return results
