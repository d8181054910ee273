"""Message parts that serve again: rclpy takes longer to make a detection than to send it."""

from collections.abc import Iterator
from itertools import chain
from types import SimpleNamespace
from typing import Any

from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose


class Blanks:
    def __init__(self) -> None:
        self._kept: dict[type, list[Any]] = {Detection2D: [], ObjectHypothesisWithPose: []}

    def types(self) -> SimpleNamespace:
        """Stands for `vision_msgs.msg` in one message, which is good until the next call."""
        makers = {
            kind.__name__: chain(tuple(kept), _more(kind, kept)).__next__
            for kind, kept in self._kept.items()
        }
        return SimpleNamespace(Detection2DArray=Detection2DArray, **makers)


def _more(kind: type, kept: list[Any]) -> Iterator[Any]:
    while True:
        kept.append(kind())
        yield kept[-1]
