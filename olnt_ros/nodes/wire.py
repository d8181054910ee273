"""Detection2DArray as the bytes that DDS carries (CDR). Needs no ROS.

rclpy spends 0.1 ms on each detection that it receives or sends, mostly on a pose that nobody uses:
a third of what tracking that object costs.
"""

import struct
from collections.abc import Sequence
from typing import Any

from olnt_ros.boxes import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.messages import check_detection_count
from olnt_ros.io.stamps import seconds

_LITTLE_ENDIAN = b"\0\1\0\0"  # values are aligned to their size, counted from after this
_STAMP, _COUNT, _SCORE, _BOX = map(struct.Struct, ("<iI", "<I", "<d", "<5d"))
_NO_POSE = struct.pack("<43d", *6 * [0], 1, *36 * [0])  # position, quaternion and covariance

Named = tuple[Detection, str, float]  # with its id and its angle


def pack_detections(header: Any, detections: Sequence[Named]) -> bytes:
    start = _STAMP.pack(header.stamp.sec, header.stamp.nanosec) + _text(header.frame_id)
    data = bytearray(start + _COUNT.pack(len(detections)))
    for (box, score, label), name, angle in detections:
        data += start + _COUNT.pack(1) + _text(label)
        data += bytes(-len(data) % 8) + _SCORE.pack(score) + _NO_POSE
        data += _BOX.pack(*box.centre, angle, box.w, box.h) + _text(name)
    return _LITTLE_ENDIAN + data


def unpack_detections(message: bytes) -> tuple[float, list[Detection]]:
    """The stamp, and each detection under its likeliest class."""
    reader = _Reader(message)
    try:
        stamp = reader.header()
        (count,) = reader.read(_COUNT)
        check_detection_count(count, "a message")
        return stamp, [reader.detection() for _ in range(count)]
    except struct.error:
        raise InputError(
            f"{len(message)} bytes are no Detection2DArray: publish that of vision_msgs 4"
        ) from None


def _text(text: str) -> bytes:
    """Padded for the 4-byte value that follows each text here."""
    data = text.encode() + b"\0"
    return _COUNT.pack(len(data)) + data + bytes(-len(data) % 4)


class _Reader:
    def __init__(self, message: bytes) -> None:
        self._data = message[4:] if message.startswith(_LITTLE_ENDIAN[:2]) else b""
        self._at = 0

    def read(self, layout: struct.Struct, alignment: int = 4) -> tuple[Any, ...]:
        start = self._at + -self._at % alignment
        self._at = start + layout.size
        return layout.unpack_from(self._data, start)

    def text(self) -> str:
        (length,) = self.read(_COUNT)
        self._at += length
        return self._data[self._at - length : self._at - 1].decode(errors="replace")

    def header(self) -> float:
        stamp = seconds(*self.read(_STAMP))
        self.text()
        return stamp

    def detection(self) -> Detection:
        self.header()
        guesses = [self._guess() for _ in range(*self.read(_COUNT))]
        x, y, _, w, h = self.read(_BOX, 8)
        self.text()
        best = max(guesses, key=lambda guess: guess[0], default=())
        return Detection(Box.around(x, y, w, h), *best)

    def _guess(self) -> tuple[float, str]:
        label, (score,) = self.text(), self.read(_SCORE, 8)
        self._at += len(_NO_POSE)
        return score, label
