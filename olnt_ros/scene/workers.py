"""Spreads independent jobs over threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


class Workers:
    """The calling thread is one of them. The others end when this object is discarded."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(count - 1, 1), "scene")

    def each(self, job: Callable[[Item], None], items: Sequence[Item]) -> None:
        """Jobs must share nothing that they change; then their order does not matter."""
        waiting = iter(items)

        def work() -> None:
            for item in waiting:
                job(item)

        helpers = [self._pool.submit(work) for _ in range(min(self.count, len(items)) - 1)]
        work()
        for helper in helpers:
            helper.result()
