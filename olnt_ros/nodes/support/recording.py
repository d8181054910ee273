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
from olnt_ros.io.video import VideoWriter
from olnt_ros.scene.track import Track
from olnt_ros.settings.nodes import CameraSettings

_MOST_LISTED = 40
_FIRST_NAMED = 1_000_001  # a track file needs numbers, also for tracks that the user has named


@dataclass
class Sighting:
    first_frame: int
    first_box: Box
    last_frame: int
    last_box: Box


class Recording(ExitStack):
    def __init__(self, settings: CameraSettings, source: Source) -> None:
        super().__init__()
        self._frames = 0
        self._sightings: dict[str, Sighting] = {}
        self._named: dict[str, int] = {}
        self._decoder = ImageDecoder()
        self._paths = out, out_bag, video = [
            Path(text).expanduser() if text else None
            for text in (settings.out, settings.out_bag, settings.video)
        ]
        check_outputs(self._paths, source.files)
        with ExitStack() as opened:
            self._text: Any = opened.enter_context(TrackWriter(out)) if out else None
            self._video: Any = (
                opened.enter_context(VideoWriter(video, source.fps)) if video else None
            )
            self._bag: Any = None
            if out_bag:
                from olnt_ros.io.bags.writer import BagWriter  # only bags need rosbags

                self._bag = opened.enter_context(BagWriter(out_bag))
            self.push(opened.pop_all())

    def add(self, record: Record, answer: Any, annotated: Any) -> None:
        tracks = [self._track(detection) for detection in answer.detections]
        self._frames += 1
        for track in tracks:
            now = record.number, track.box
            seen = self._sightings.setdefault(track.id, Sighting(*now, *now))
            seen.last_frame, seen.last_box = now
        if self._text:
            self._text.write(record.number, tracks)
        if self._bag:
            self._bag.write(record.nanoseconds, record.frame_id, tracks)
        if self._video:
            self._video.write(self._decoder.decode(annotated))

    def summary(self) -> str:
        lines = [f"{self._frames} frames; tracks: {len(self._sightings)}"]
        for name, seen in list(self._sightings.items())[:_MOST_LISTED]:
            start, end = (tuple(map(round, box.centre)) for box in (seen.first_box, seen.last_box))
            frames = f"frames {seen.first_frame} to {seen.last_frame}"
            lines.append(f"  track {name}: {frames}, from {start} to {end}")
        if len(self._sightings) > _MOST_LISTED:
            lines.append(f"  and {len(self._sightings) - _MOST_LISTED} more")
        return "\n".join(lines + [f"wrote {path}" for path in self._paths if path])

    def _track(self, message: Any) -> Track:
        box, score, label = read_detection(message)
        if message.id.isdecimal():
            number = int(message.id)
        else:
            number = self._named.setdefault(message.id, _FIRST_NAMED + len(self._named))
        return Track(message.id, number, box, score, angle=-message.bbox.center.theta, label=label)
