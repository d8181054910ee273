"""Video files."""

import logging
import re
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import cv2

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame, check_image_size
from olnt_ros.io.outputs import Output
from olnt_ros.io.records import DEFAULT_FPS, Record, Source, nominal_stamp
from olnt_ros.io.stamps import SECOND

# The encoders that every OpenCV build has; those on PyPI lack H.264.
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}

_log = logging.getLogger(__name__)


def _fourcc(name: str) -> int:
    return int.from_bytes(name.encode(), "little")


def _ffmpeg_name(path: Path) -> str:
    """Absolute, so that FFmpeg takes no "name:" for a protocol."""
    name = str(path.absolute())
    if re.search("[\ud800-\udfff]", name):  # OpenCV crashes on these
        raise InputError(f"the path {name!a} is not UTF-8, which OpenCV needs: rename it")
    return name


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
        capture = cv2.VideoCapture(_ffmpeg_name(self.path), cv2.CAP_FFMPEG)
        # FFmpeg would play a text file, as pages of ANSI art.
        if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _fourcc("ansi"):
            raise InputError(
                f"{self.path} is not a video, or its recording was cut off: "
                "give a video that plays, a folder of images or a bag"
            )
        check_image_size(
            int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        )
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture

    def _read(self, only: Collection[int] | None = None) -> Iterator[Record | str]:
        capture = self._open()
        stamp = 0
        try:
            for number in count(1):
                if not capture.grab():
                    break
                stamp = self._stamp(number, capture.get(cv2.CAP_PROP_POS_MSEC), stamp)
                if not only or number in only:
                    frame: Any = capture.retrieve()[1]
                    damaged = f"frame {number}: it is damaged"
                    yield damaged if frame is None else Record.at(frame, number, stamp)
        finally:
            capture.release()
        # Many containers only estimate their count, from their duration.
        played = max(number - 1, (stamp / SECOND - 1) * self.fps + 1)
        if self.length and number > 1 and played < 0.9 * self.length - 2:
            _log.warning("%s ends after %d of its %d frames", self.path, number - 1, self.length)

    def _stamp(self, number: int, milliseconds: float, last: int) -> int:
        if self._steady or number == 1:
            return nominal_stamp(number, self.fps)
        recorded = SECOND + round(milliseconds * 1e6)
        return recorded if recorded > last else last + round(SECOND / self.fps)


class VideoWriter(Output):
    """Writes frames at the size of the first."""

    def __init__(self, path: str | Path, fps: float) -> None:
        if Path(path).suffix.lower() not in _CODECS:
            raise InputError(f"cannot write video {path}: end its name in {', '.join(_CODECS)}")
        super().__init__(path)
        self._fps = fps
        self._size: tuple[int, int] | None = None
        self._writer = cv2.VideoWriter()
        self._stack.callback(self._writer.release)

    def write(self, frame: Frame) -> None:
        size = frame.shape[1], frame.shape[0]
        if self._size is None:
            self._size = size
            codec = _fourcc(_CODECS[self.path.suffix.lower()])
            # MPEG-4 refuses a rate whose fraction needs more than 16 bits.
            rate = round(self._fps, 2) if self._fps < 600 else round(self._fps)
            if not self._writer.open(_ffmpeg_name(self._draft), cv2.CAP_FFMPEG, codec, rate, size):
                raise InputError(f"OpenCV cannot encode {self.path}: try a name that ends in .avi")
        picture = frame if size == self._size else cv2.resize(frame, self._size)
        grey = picture.size == self._size[0] * self._size[1]
        self._writer.write(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if grey else picture)
