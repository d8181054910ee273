"""What `track` and `detect` share: frames in order, with reading and writing on other threads."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from tqdm import tqdm

from olnt_ros.cli.interrupts import Interrupts
from olnt_ros.frames import Frame
from olnt_ros.io.ahead import queue_length, read_ahead
from olnt_ros.io.records import Record, Source

if TYPE_CHECKING:
    from olnt_ros.cli.window import Player

Item = TypeVar("Item")


class Pipeline(ExitStack):
    """Holds a run's outputs and threads, and closes them however the run ends."""

    def __init__(
        self, source: Source, interrupts: Interrupts, frame_bytes: int, show: bool = False
    ) -> None:
        super().__init__()
        self._source, self._interrupts = source, interrupts
        self._frame_bytes = frame_bytes
        self._queues: list[deque[Future[None]]] = []
        self._frames, self._seconds = 0, 0.0
        self._player: Player | None = None
        if show:
            from olnt_ros.cli import window

            self._player = self.enter_context(closing(window.Player()))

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

    def pictures(self, video: Path | None, draw: Callable[..., Frame]) -> Callable[..., None]:
        """A function that serves --video and --show. It takes a record and what `draw` adds."""
        source, player, encode = self._source, self._player, None
        if video:
            from olnt_ros.io.video_writer import VideoWriter

            writer = self.enter_context(VideoWriter(video, source.fps, live=source.live))
            encode = self.behind(lambda r, *marks: writer.write(draw(r.frame, *marks), r.stamp))

        def present(record: Record, *marks: Any) -> None:
            if encode:
                encode(record, *marks)
            if player:
                seconds = None if source.live else record.stamp or record.number / source.fps
                player.play(draw(record.frame, *marks), seconds, self._is_interrupted)

        return present

    def preview(self, items: Iterable[Item]) -> Iterator[Item]:
        """A pass over the recording that writes nothing, under a progress bar of its own."""
        start, total = time.perf_counter(), self._source.expected
        yield from tqdm(items, "looking ahead", total, unit=" frames", disable=None, leave=False)
        self._seconds += time.perf_counter() - start

    def run(self, items: Iterator[Item]) -> Iterator[Item]:
        """The items under a progress bar. An interrupt is the proper end of a live source."""
        self._interrupts.defer()
        start = time.perf_counter()
        bar = self.enter_context(
            tqdm(total=self._source.expected, unit=" frames", disable=None, leave=False)
        )
        if self._source.live:  # a queue would only make its frames older
            self._source.while_waiting = self._check
        else:
            items = self.enter_context(closing(read_ahead(items, self._frame_bytes)))
        try:
            for item in items:
                self._check()
                yield item
                self._frames += 1
                bar.update()
        except KeyboardInterrupt:
            if not self._source.live:
                raise
        for pending in chain(*self._queues):
            pending.result()
        self._seconds += time.perf_counter() - start

    def summarise(self, found: str, *outputs: Path | None) -> None:
        written = ", ".join(str(path) for path in outputs if path)
        speed = f"{self._frames / self._seconds:.0f} frames a second"
        click.echo(f"{found} in {counted(self._frames, 'frame')}, at {speed}: {written}", err=True)

    def _is_interrupted(self) -> bool:
        return bool(self._interrupts.received)

    def _check(self) -> None:
        """Between frames, when every output is whole."""
        self._interrupts.check()
        if self._player:
            self._player.check()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
