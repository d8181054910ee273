"""Decoding pictures side by side, which OpenCV does without Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 2  # each more holds another frame, and by now the detector is the slower part


def ahead(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Future[Result]]]:
    """Each item in order, with its work begun. Unlike `Executor.map`, it takes few at a time."""
    pool = ThreadPoolExecutor(_THREADS)
    begun: deque[tuple[Item, Future[Result]]] = deque()
    try:
        for item in items:
            begun.append((item, pool.submit(work, item)))
            if len(begun) > _THREADS:
                yield begun.popleft()
        yield from begun
    finally:
        pool.shutdown(wait=False)
