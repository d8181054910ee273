"""What `track` and `detect` share: frames in order, with reading and writing on other threads."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import click
from tqdm import tqdm

from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.frames import Frame
from olnt_ros.io.records import Record, Source
from olnt_ros.io.stamps import Order, StampOrder
from olnt_ros.io.video import VideoWriter

Item = TypeVar("Item")

_QUEUED_FRAMES = 4
_QUEUED_BYTES = 50_000_000  # two frames at 4K

_log = logging.getLogger(__name__)


def in_order(records: Iterable[Record]) -> Iterator[tuple[Record, bool]]:
    """Each frame that a node would use, and whether time jumped back before it."""
    order, late = StampOrder(), 0
    for record in records:
        verdict = order.judge(record.stamp)
        if verdict is Order.LATE:
            late += 1
            continue
        if verdict is Order.JUMPED_BACK:
            _log.warning("time jumps back at frame %d: starting afresh", record.number)
        yield record, verdict is Order.JUMPED_BACK
    if late:
        _log.warning("dropped %d frames that were older than the one before", late)


def rate_without_stamps(source: Source, first: Record) -> dict[str, float]:
    """The nodes cannot know a camera's rate, so we pass it on only where stamps don't carry it."""
    return {} if first.stamp else {"fps": source.fps}


class Pipeline(ExitStack):
    """Holds a run's outputs and threads, and closes them however the run ends."""

    def __init__(self, source: Source, interrupts: Interrupts, frame_bytes: int) -> None:
        super().__init__()
        self._source, self._interrupts = source, interrupts
        self._queued = min(max(_QUEUED_BYTES // frame_bytes, 1), _QUEUED_FRAMES)
        self._queues: list[deque[Future[None]]] = []
        self._frames, self._seconds = 0, 0.0

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool | None:
        if kind is KeyboardInterrupt and not self._frames:  # empty outputs are not worth keeping
            kind, error = InterruptedError, InterruptedError()
        return super().__exit__(kind, error, traceback)

    def behind(self, write: Callable[..., None]) -> Callable[..., None]:
        """The same function, on a thread of its own. Enter its output first."""
        thread = self.enter_context(ThreadPoolExecutor(1))
        queue: deque[Future[None]] = deque()
        self._queues.append(queue)

        def submit(*arguments: Any) -> None:
            if len(queue) == self._queued:
                queue.popleft().result()
            queue.append(thread.submit(write, *arguments))

        return submit

    def video(self, path: Path, draw: Callable[[Frame, Any], Frame]) -> Callable[..., None]:
        """A function that takes what `draw` takes, and draws and encodes behind the main work."""
        writer = self.enter_context(VideoWriter(path, self._source.fps))
        return self.behind(lambda frame, found: writer.write(draw(frame, found)))

    def run(self, items: Iterator[Item]) -> Iterator[Item]:
        """The items, made ahead on another thread, under a progress bar."""
        self._interrupts.defer()
        start = time.perf_counter()
        thread = self.enter_context(ThreadPoolExecutor(1))
        bar = self.enter_context(
            tqdm(total=self._source.length, unit=" frames", disable=None, leave=False)
        )
        ahead = deque(thread.submit(next, items, None) for _ in range(self._queued))
        while (item := ahead.popleft().result()) is not None:
            self._interrupts.check()
            ahead.append(thread.submit(next, items, None))
            yield item
            self._frames += 1
            bar.update()
        for pending in chain(*self._queues):
            pending.result()
        self._seconds = time.perf_counter() - start

    def summarise(self, found: str, *outputs: Path | None) -> None:
        written = ", ".join(str(path) for path in outputs if path)
        speed = f"{self._frames / self._seconds:.0f} frames a second"
        click.echo(f"{found} in {counted(self._frames, 'frame')}, at {speed}: {written}", err=True)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
