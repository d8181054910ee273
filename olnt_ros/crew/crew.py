"""Deals trackers out to processes, and gives them a frame's work.

Threads would not do: a tracker's step is many short calls, and they would spend their time handing
over Python's lock.
"""

import os
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import count as numbers
from typing import Any
from weakref import WeakValueDictionary

import cv2

from olnt_ros.boxes import Box, checked_box
from olnt_ros.crew.board import Board
from olnt_ros.crew.host import Host
from olnt_ros.crew.member import Member
from olnt_ros.crew.worker import Worker
from olnt_ros.frames import Frame, frame_size
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers import Estimate

PATIENCE = 8  # batches in a row that one host must lead: moving a tracker costs a few of its steps
MAX_MASKS = 64 << 20  # bytes on the board, should one frame come again and again


class Crew:
    """Trackers in `count` processes, this one included, and in no more than there are cores.

    A frame or mask is known by its array, so other pixels must come in another array or view.
    """

    def __init__(self, count: int = 1) -> None:
        self._home = Host()
        self._workers: list[Worker] = []
        self._board: Board | None = None
        self._frame: Frame | None = None
        self._members: WeakValueDictionary[int, Member] = WeakValueDictionary()
        self._keys = numbers(1)
        self._overloaded: deque[Host | None] = deque(maxlen=PATIENCE)
        self._resize(count)

    def prepare(self, count: int, name: str) -> None:
        """Return when `count` processes have the kernels of the tracker `name`. Others carry on."""
        self._resize(count)
        for host in self._hosts:
            host.waiting.append((0, "warm_up", name))
        self._send()
        self._wait()

    def start(
        self,
        name: str,
        frame: Frame,
        box: Iterable[float],
        mask: PlacedMap | None = None,
        **options: Any,
    ) -> Member:
        """As `create_tracker`, in the process that has the fewest."""
        box = checked_box(box, *frame_size(frame))
        self.turn_to(frame)
        member = Member(self, self._idlest(self._members.values()), next(self._keys), Estimate(box))
        self._members[member.key] = member
        member.post("start", name, frame, box, mask, options)
        member.host.send()
        return member

    def locate(
        self,
        frame: Frame,
        jobs: Sequence[tuple[Member, float | None, PlacedMap | None, Box | None]],
    ) -> None:
        """Each job is (tracker, stamp, mask, expected). The results are in `tracker.estimate`."""
        members = [job[0] for job in jobs]
        self.turn_to(frame)
        self._balance(members)
        for member, *arguments in jobs:
            member.post("locate", frame, *arguments)
        self._send()
        for member in members:
            member.estimate = member.host.results()[member.key]

    def learn(self, frame: Frame, jobs: Sequence[tuple[Member, PlacedMap | None]]) -> None:
        """Each job is (tracker, mask). Other processes may still be at it when this returns."""
        self.turn_to(frame)
        for member, mask in jobs:
            member.post("learn", frame, mask)
        self._send()

    def turn_to(self, frame: Frame) -> None:
        """The board serves one frame at a time."""
        board = self._board
        if board and (frame is not self._frame or board.used > frame.nbytes + MAX_MASKS):
            self._wait()
            board.clear()
            self._frame = frame

    @property
    def _hosts(self) -> list[Host]:
        return [self._home, *self._workers]

    def _send(self) -> None:
        """This process comes last, since it returns only when its share is done."""
        for host in reversed(self._hosts):
            if host.waiting:
                host.send()

    def _wait(self) -> None:
        for worker in self._workers:
            worker.results()

    def _idlest(self, members: Iterable[Member]) -> Host:
        if not self._workers:
            return self._home
        loads = Counter(member.host for member in members)
        return min(self._hosts, key=loads.__getitem__)

    def _balance(self, batch: Sequence[Member]) -> None:
        """Tracks end and rest unevenly, so those that work can be left in one process."""
        if not self._workers or len(batch) < 2:
            return
        loads, idlest = Counter(member.host for member in batch), self._idlest(batch)
        member = max(batch, key=lambda member: loads[member.host])
        self._overloaded.append(member.host if loads[member.host] > loads[idlest] + 1 else None)
        if self._overloaded.count(member.host) == PATIENCE:
            member.move_to(idlest)

    def _resize(self, count: int) -> None:
        wanted = min(count, cv2.getNumberOfCPUs()) - 1 if os.name == "posix" else 0
        while len(self._workers) < wanted:
            self._board = self._board or Board()
            self._workers.append(Worker(self._board))
        while len(self._workers) > wanted:
            worker = self._workers.pop()
            for member in [each for each in self._members.values() if each.host is worker]:
                member.move_to(self._idlest(self._members.values()))
            worker.end()
