"""Work that runs ahead on other threads. OpenCV and our kernels let go of Python's lock."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 2  # each more holds another frame, and by now the detector is the slower part
_QUEUED_FRAMES = 4
_QUEUED_BYTES = 50_000_000  # two frames at 4K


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


def queue_length(frame_bytes: int) -> int:
    return min(max(_QUEUED_BYTES // frame_bytes, 1), _QUEUED_FRAMES)


def read_ahead(items: Iterator[Item], frame_bytes: int) -> Generator[Item, None, None]:
    """The same items, each of which holds a frame, made a few ahead on one other thread."""
    with ThreadPoolExecutor(1) as thread:
        queue = deque(thread.submit(next, items, None) for _ in range(queue_length(frame_bytes)))
        while (item := queue.popleft().result()) is not None:
            queue.append(thread.submit(next, items, None))
            yield item
