"""A host in a process of its own: the parent's side, then the child's.

The child is a new interpreter. multiprocessing would run the user's script again (spawn), or copy
locks that DDS's threads hold (fork).
"""

import gc
import os
import subprocess
import sys
import threading
import time
import traceback
import weakref
from multiprocessing.connection import Connection, Pipe

import cv2

from olnt_ros.crew.board import Board
from olnt_ros.crew.host import Host, Results

MAX_UNANSWERED = 32  # messages: with their answers unread, both sides could block on a full socket
_PROGRAM = "import sys; sys.path[:] = {!r}; from {} import serve; serve({}, {}, {})"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker(Host):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board, self._unanswered = board, 0
        self._line, far_end = Pipe()
        with far_end:
            shared = far_end.fileno(), board.file.fileno()
            path = [str(folder) for folder in sys.path]
            self.process = subprocess.Popen(
                [sys.executable, "-c", _PROGRAM.format(path, __name__, *shared, os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=shared,
                env=os.environ | _ONE_THREAD,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        self.end = weakref.finalize(self, _end, self.process)

    def send(self) -> None:
        if self._unanswered >= MAX_UNANSWERED:
            self.results()
        calls, self.waiting = self.waiting, []
        message = [tuple(map(self._board.packed, call)) for call in calls]
        try:
            self._line.send(message)
        except ConnectionError:
            raise self._death() from None
        self._unanswered += 1

    def results(self) -> Results:
        """Waits until all that was sent is done, and raises what any of it raised."""
        while self._unanswered:
            try:
                self._results, failure = self._line.recv()
            except (EOFError, OSError):
                raise self._death() from None
            self._unanswered -= 1
            if failure:
                error, trace = failure
                raise error from RuntimeError(f"in tracking process {self.process.pid}:\n{trace}")
        return self._results

    def _death(self) -> RuntimeError:
        code = self.process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        return RuntimeError(
            f"tracking process {self.process.pid} {how}, and its tracks are lost: "
            "start again, with fewer `threads` if memory is short"
        )


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()  # it has nothing to save
    process.wait()


def serve(line_descriptor: int, board_descriptor: int, parent: int) -> None:
    """The child's whole life."""
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    cv2.setNumThreads(1)
    line, board, host = Connection(line_descriptor), Board(board_descriptor), Host()
    while True:
        calls = line.recv()
        try:
            line.send((host.run(tuple(map(board.unpacked, call)) for call in calls), None))
        except Exception as error:
            line.send(({}, (error, traceback.format_exc())))
        if calls[-1][1] == "warm_up":
            gc.freeze()  # collecting over the compiler's objects would stall a frame now and then


def _end_with(parent: int) -> None:
    """A closed line is not noticed while compiling, and a fork of the parent keeps it open."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)
