"""What `track` and `detect` share: frames in order, with reading and writing on other threads."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import click
from tqdm import tqdm

from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.frames import Frame
from olnt_ros.io.ahead import queue_length, read_ahead
from olnt_ros.io.records import Source
from olnt_ros.io.video import VideoWriter

Item = TypeVar("Item")


class Pipeline(ExitStack):
    """Holds a run's outputs and threads, and closes them however the run ends."""

    def __init__(self, source: Source, interrupts: Interrupts, frame_bytes: int) -> None:
        super().__init__()
        self._source, self._interrupts = source, interrupts
        self._frame_bytes = frame_bytes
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
            if len(queue) == queue_length(self._frame_bytes):
                queue.popleft().result()
            queue.append(thread.submit(write, *arguments))

        return submit

    def video(self, path: Path, draw: Callable[..., Frame]) -> Callable[..., None]:
        """A function that takes what `draw` takes, and draws and encodes behind the main work."""
        writer = self.enter_context(VideoWriter(path, self._source.fps))
        return self.behind(lambda *arguments: writer.write(draw(*arguments)))

    def run(self, items: Iterator[Item]) -> Iterator[Item]:
        """The items, made ahead on another thread, under a progress bar."""
        self._interrupts.defer()
        start = time.perf_counter()
        bar = self.enter_context(
            tqdm(total=self._source.length, unit=" frames", disable=None, leave=False)
        )
        for item in self.enter_context(closing(read_ahead(items, self._frame_bytes))):
            self._interrupts.check()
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
