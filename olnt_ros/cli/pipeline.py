"""What `track` and `detect` share: frames in order, read ahead and drawn behind the main work."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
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


@contextmanager
def compiling_notice() -> Iterator[None]:
    """Says so if numba has to compile, which it does not when it finds its cache."""
    from numba.core import event

    class Notice(event.Listener):
        shown = False

        def on_start(self, _event: Any) -> None:
            if not self.shown:
                click.echo("olnt: compiling for this machine; later starts will be quick", err=True)
            self.shown = True

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


class Pipeline(ExitStack):
    """Holds a run's outputs and threads, and closes them however the run ends."""

    def __init__(self, source: Source, interrupts: Interrupts) -> None:
        super().__init__()
        self._source, self._interrupts = source, interrupts
        self._pending: deque[Future[None]] = deque()
        self._frames, self._seconds = 0, 0.0

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool | None:
        if kind is KeyboardInterrupt and not self._frames:  # empty outputs are not worth keeping
            kind, error = InterruptedError, InterruptedError()
        return super().__exit__(kind, error, traceback)

    def video(self, path: Path) -> Callable[[Callable[[], Frame]], None]:
        """A function that draws and encodes a frame on another thread."""
        writer = self.enter_context(VideoWriter(path, self._source.fps))
        thread = self.enter_context(ThreadPoolExecutor(1))

        def write(draw: Callable[[], Frame]) -> None:
            self._pending.append(thread.submit(lambda: writer.write(draw())))
            if len(self._pending) > _QUEUED_FRAMES:
                self._pending.popleft().result()

        return write

    def run(self, items: Iterator[Item]) -> Iterator[Item]:
        """The items, made ahead on another thread, under a progress bar."""
        self._interrupts.defer()
        start = time.perf_counter()
        thread = self.enter_context(ThreadPoolExecutor(1))
        bar = self.enter_context(
            tqdm(total=self._source.length, unit=" frames", disable=None, leave=False)
        )
        ahead = deque(thread.submit(next, items, None) for _ in range(_QUEUED_FRAMES))
        while (item := ahead.popleft().result()) is not None:
            self._interrupts.check()
            ahead.append(thread.submit(next, items, None))
            yield item
            self._frames += 1
            bar.update()
        for pending in self._pending:
            pending.result()
        self._seconds = time.perf_counter() - start

    def summarise(self, found: str, *outputs: Path | None) -> None:
        written = ", ".join(str(path) for path in outputs if path)
        speed = f"{self._frames / self._seconds:.0f} frames a second"
        click.echo(f"{found} in {counted(self._frames, 'frame')}, at {speed}: {written}", err=True)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
