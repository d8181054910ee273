"""Writing video through PyAV. OpenCV's own builds lack H.264, which is what browsers play."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.outputs import Output

# OpenCV converts to YUV by BT.601, and players assume BT.709 for a large picture unless told.
_BT_601 = {"colorspace": "smpte170m", "color_range": "tv"}
# A fixed quantiser saves the quarter of the time that rate control takes.
_QUICKLY = {"preset": "ultrafast", "tune": "zerolatency", "qp": "25", "g": "60"}
_H264 = "libx264", "yuv420p", _QUICKLY | _BT_601
# For each ending: the encoder, its pixel format and its options.
_ENCODERS = {
    ".mp4": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".avi": ("mjpeg", "yuvj420p", {"qmax": "4"}),
    ".webm": ("libvpx", "yuv420p", {"deadline": "realtime", "crf": "10", "b": "20M", **_BT_601}),
}
# A file in pieces of a second stays readable if the process is killed.
_IN_PIECES = {"movflags": "empty_moov", "frag_duration": "1000000", "flush_packets": "1"}
_LIVE_RATE = 100  # the steps in a second, to which a live frame's time is rounded


class VideoWriter(Output):
    """Writes frames at the size of the first. An odd side gains a pixel, as codecs need."""

    def __init__(self, path: str | Path, fps: float, *, live: bool = False) -> None:
        if Path(path).suffix.lower() not in _ENCODERS:
            raise InputError(f"cannot write video {path}: end its name in {', '.join(_ENCODERS)}")
        super().__init__(path, live=live)
        self._live = live
        self._rate = Fraction(_LIVE_RATE if live else min(fps, 1000)).limit_denominator(1001)
        self._stream: Any = None
        self._step = -1

    def write(self, frame: Frame, stamp: float = 0.0) -> None:
        """Live frames are shown at their stamps, and others at the steady rate."""
        height, width = frame.shape[:2]
        with self._failure_named():
            if self._stream is None:
                self._size, self._start = (width, height), stamp
                self._open(width + width % 2, height + height % 2)
            due = round((stamp - self._start) * _LIVE_RATE) if self._live else 0
            self._step = max(self._step + 1, due)
            picture = av.VideoFrame.from_ndarray(self._planes(frame), format="yuv420p")
            picture.pts, picture.time_base = self._step, 1 / self._rate
            self._file.mux(self._stream.encode(picture))

    def _open(self, width: int, height: int) -> None:
        encoder, pixels, options = _ENCODERS[self.path.suffix.lower()]
        name = str(self._draft.absolute())  # so that FFmpeg takes no "name:" for a protocol
        self._file: Any = av.open(name, "w", container_options=_IN_PIECES if self._live else {})
        self._stream = self._file.add_stream(encoder, self._rate, options=dict(options))
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, pixels
        self._stack.push(self._finish)

    def _planes(self, frame: Any) -> Any:
        width, height = self._size
        if frame.shape[:2] != (height, width):
            frame = cv2.resize(frame, self._size)
        if frame.size == width * height:
            frame = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
        if width % 2 or height % 2:
            frame = cv2.copyMakeBorder(frame, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        return cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420)

    def _finish(self, *_: Any) -> None:
        with self._failure_named(), self._file:
            self._file.mux(self._stream.encode())

    @contextmanager
    def _failure_named(self) -> Iterator[None]:
        try:
            yield
        except av.error.FFmpegError as error:
            raise OSError(
                f"could not write all of {self.path} ({error.strerror}): make room on its disk"
            ) from None
