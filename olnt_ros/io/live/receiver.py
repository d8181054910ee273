"""Stays connected to a camera, and keeps its newest frame."""

import logging
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.live import capture
from olnt_ros.io.live.address import Address
from olnt_ros.io.live.timing import FrameTimes
from olnt_ros.io.records import Record
from olnt_ros.io.stamps import SECOND

_FIRST_RETRY, _LONGEST_RETRY = 0.125, 2.0  # seconds
_WORTH_A_WARNING = 1.0  # seconds without a connection
_PIPE_BYTES = 1 << 20
# FFmpeg names a refusal at its level of warnings. Each decoding thread delays frames by one.
_ENVIRONMENT = {"OPENCV_FFMPEG_LOGLEVEL": "24", "OPENCV_FFMPEG_THREADS": "2"}
_CAUSES = {
    r"(failed:|error) 40[13]": "it refused the user name or password: check them",
    r"(failed:|error) 404": "it has no stream at that path: check the rest of the address",
    "Connection refused": "nothing listens there: check the host and the port",
    "resolve hostname": "the host is unknown: check its name",
    capture.IS_RECORDING: "it is a recording, not a live stream: download it and give the file",
}

_log = logging.getLogger(__name__)


class Receiver(Thread):
    """Numbers every frame that arrives, so one that nobody took leaves a gap."""

    def __init__(self, address: Address) -> None:
        super().__init__(daemon=True)
        self._address = address
        self._newest: SimpleQueue[Record | Exception] = SimpleQueue()
        self._stopping = Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._cause = ""  # why the last connection gave no frame

    def take(self, timeout: float) -> Record | None:
        """The newest frame, once. Raises if the camera never gave one."""
        try:
            item = self._newest.get(timeout=timeout)
        except Empty:
            return None
        if isinstance(item, Exception):
            raise item
        return item

    def stop(self) -> None:
        self._stopping.set()
        if self._process:
            self._process.kill()
        self.join()

    def run(self) -> None:
        try:
            self._receive()
        except Exception as error:  # for the thread that waits in `take`
            self._newest.put(error)

    def _receive(self) -> None:
        name = self._address.name
        # For Motion JPEG over HTTP, which carries no times, FFmpeg makes up 25 frames a second.
        times = FrameTimes(use_own=not str(self._address.target).startswith("http"))
        number, delay, last, warned = 0, 0.0, 0.0, False
        while not self._stopping.wait(delay):
            for frame, arrival, own_time in self._connection():
                if warned:
                    gap = arrival - last
                    _log.warning("%s is back after %.0f s, with frame %d", name, gap, number + 1)
                number, delay, last, warned = number + 1, 0.0, arrival, False
                stamp = round(times.stamp(arrival, own_time) * SECOND)
                with suppress(Empty):
                    self._newest.get_nowait()
                self._newest.put(Record.at(frame, number, stamp)._replace(logged=stamp))
            if not number:  # cameras lock out a client that repeats a wrong password
                raise InputError(f"cannot read {name}: {self._cause}")
            lost = time.monotonic() - last > _WORTH_A_WARNING and not self._stopping.is_set()
            if lost and not warned:
                _log.warning("lost %s after frame %d: still trying", name, number)
                warned = True
            delay = min(max(2 * delay, _FIRST_RETRY), _LONGEST_RETRY)

    def _connection(self) -> Iterator[tuple[Frame, float, float]]:
        """Each frame with its time of arrival and its own time, until the connection ends."""
        process: Any = subprocess.Popen(
            [sys.executable, capture.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            pipesize=_PIPE_BYTES,
            start_new_session=True,  # Ctrl-C is for us alone
        )
        self._process = process
        with suppress(BrokenPipeError), process:
            with process.stdin:
                pickle.dump(self._address.target, process.stdin)
            with suppress(EOFError, pickle.UnpicklingError):
                while not self._stopping.is_set():
                    yield pickle.load(process.stdout)
            if self._stopping.is_set():
                process.kill()
            self._cause = self._cause_in(process.stderr.read().decode(errors="replace"))

    def _cause_in(self, log: str) -> str:
        """In our own words, since the log may hold the password."""
        if "://" not in str(self._address.target):
            return "no frame came: check that it is plugged in, free, and that you may read it"
        known = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, log))
        return next(known, "no video came: check the address, the user name and the password")
