"""Reading video files."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2

from olnt_ros.errors import InputError
from olnt_ros.frames import check_image_size
from olnt_ros.io.records import DEFAULT_FPS, Record, Source, nominal_stamp
from olnt_ros.io.stamps import SECOND

_LONGEST_DAMAGE = 300  # frames
_ANSI = int.from_bytes(b"ansi", "little")
_CONVERT = "convert it with `ffmpeg -i FILE converted.mp4`"

_log = logging.getLogger(__name__)


def _ffmpeg_name(path: Path) -> str:
    """Absolute, so that FFmpeg takes no "name:" for a protocol."""
    name = str(path.absolute())
    if re.search("[\ud800-\udfff]", name):  # OpenCV crashes on these
        raise InputError(f"the path {name!a} is not UTF-8, which OpenCV needs: rename it")
    return name


def _grabbed(capture: cv2.VideoCapture) -> Iterator[int]:
    """The number of each frame that decodes. `grab` fails alike at the end and on a damaged one."""
    number = last = 0
    while number - last < _LONGEST_DAMAGE:
        number += 1
        if capture.grab():
            last = number
            yield number


def _damaged(number: int) -> str:
    return f"frame {number}: it is damaged"


class VideoSource(Source):
    """Upright frames with the file's own times, or at a steady `fps` if one is given."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path, self.files, self._steady = path, [path], fps is not None
        capture = self._open()
        declared = capture.get(cv2.CAP_PROP_FPS)
        self.fps = fps or (declared if 0 < declared <= 1000 else DEFAULT_FPS)
        self.length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0) or None
        capture.release()

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(_ffmpeg_name(self.files[0]), cv2.CAP_FFMPEG)
        # FFmpeg would play a text file, as pages of ANSI art.
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _ANSI:
            raise InputError(
                f"{self.path} is not a video that OpenCV reads, or its recording was cut off: "
                f"if it plays elsewhere, {_CONVERT}"
            )
        check_image_size(
            int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        )
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture

    def _read(self, only: Sequence[int]) -> Iterator[Record | str]:
        capture = self._open()
        stamp = last = 0
        try:
            for number in _grabbed(capture):
                yield from (_damaged(n) for n in range(last + 1, number) if n in only)
                stamp, last = self._stamp(number, capture.get(cv2.CAP_PROP_POS_MSEC), stamp), number
                if number in only:
                    frame: Any = capture.retrieve()[1]
                    yield _damaged(number) if frame is None else Record.at(frame, number, stamp)
                if number >= only[-1]:
                    return
        finally:
            capture.release()
        if not last:
            yield f"OpenCV decodes none of its frames: {_CONVERT}"
        # Many containers only estimate their count, from a duration that includes their sound's.
        elif self.length:
            played = max(last, (stamp / SECOND - 1) * self.fps + 1)
            if self.length - played > 2 + min(0.1 * self.length, self.fps):
                _log.warning("%s ends after %d of its %d frames", self.path, last, self.length)

    def _stamp(self, number: int, milliseconds: float, last: int) -> int:
        if self._steady or number == 1:
            return nominal_stamp(number, self.fps)
        recorded = SECOND + round(milliseconds * 1e6)
        return recorded if recorded > last else last + round(SECOND / self.fps)
