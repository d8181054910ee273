"""What the camera node keeps of the tracker's answers."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from olnt_ros.boxes import Box
from olnt_ros.io.images.messages import ImageDecoder
from olnt_ros.io.messages import read_detection
from olnt_ros.io.outputs import check_outputs
from olnt_ros.io.records import Record, Source
from olnt_ros.io.tracks import TrackWriter
from olnt_ros.scene.track import Track
from olnt_ros.settings.nodes import CameraSettings

_MOST_LISTED = 40
_FIRST_NAMED = 1_000_001  # a track file needs numbers, also for tracks that the user has named


@dataclass
class TrackSpan:
    first_frame: int
    first_box: Box
    last_frame: int
    last_box: Box


class Recording(ExitStack):
    def __init__(self, settings: CameraSettings, source: Source) -> None:
        super().__init__()
        self._frames = 0
        self._spans: dict[str, TrackSpan] = {}
        self._numbers: set[int] = set()
        self._named: dict[str, int] = {}
        self._decoder = ImageDecoder()
        self._paths = out, out_bag, video = [
            Path(text).expanduser() if text else None
            for text in (settings.out, settings.out_bag, settings.video)
        ]
        check_outputs(self._paths, source.files)
        live = source.live
        with ExitStack() as opened:
            self._video: Any = None
            if video:
                from olnt_ros.io.video_writer import VideoWriter  # only this needs PyAV

                self._video = opened.enter_context(VideoWriter(video, source.fps, live=live))
            self._bag: Any = None
            if out_bag:
                from olnt_ros.io.bags.writer import BagWriter  # only bags need rosbags

                self._bag = opened.enter_context(BagWriter(out_bag, live=live))
            self._text: Any = opened.enter_context(TrackWriter(out, live=live)) if out else None
            self.push(opened.pop_all())

    def add(self, record: Record, answer: Any, annotated: Any) -> None:
        tracks = [self._track(detection) for detection in answer.detections]
        self._frames += 1
        for track in tracks:
            now = record.number, track.box
            self._numbers.add(track.number)
            if track.id in self._spans or len(self._spans) < _MOST_LISTED:
                seen = self._spans.setdefault(track.id, TrackSpan(*now, *now))
                seen.last_frame, seen.last_box = now
        if self._text:
            self._text.write(record.number, tracks)
        if self._bag:
            self._bag.write(record.nanoseconds, record.frame_id, tracks)
        if self._video:
            self._video.write(self._decoder.decode(annotated), record.stamp)

    def summary(self) -> str:
        lines = [f"{self._frames} frames; tracks: {len(self._numbers)}"]
        for name, seen in self._spans.items():
            start, end = (tuple(map(round, box.centre)) for box in (seen.first_box, seen.last_box))
            frames = f"frames {seen.first_frame} to {seen.last_frame}"
            lines.append(f"  track {name}: {frames}, from {start} to {end}")
        if len(self._numbers) > _MOST_LISTED:
            lines.append(f"  and {len(self._numbers) - _MOST_LISTED} more")
        return "\n".join(lines + [f"wrote {path}" for path in self._paths if path])

    def _track(self, message: Any) -> Track:
        box, score, label = read_detection(message)
        if message.id.isdecimal():
            number = int(message.id)
        else:
            number = self._named.setdefault(message.id, _FIRST_NAMED + len(self._named))
        return Track(message.id, number, box, score, angle=-message.bbox.center.theta, label=label)
