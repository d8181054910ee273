"""A bag's camera topic as frames, with the detections that belong to each."""

import logging
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from olnt_ros.boxes import Detection
from olnt_ros.errors import InputError
from olnt_ros.io.ahead import ahead
from olnt_ros.io.bags.bag import Bag, Entry
from olnt_ros.io.images.messages import ImageDecoder, stored_pixels
from olnt_ros.io.messages import DETECTOR_TYPES, read_detections
from olnt_ros.io.records import ALL_FRAMES, DEFAULT_FPS, Record, Source, nominal_stamp, numbered
from olnt_ros.io.stamps import SECOND, nanoseconds, nearest

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")

_OUR_IMAGES = ("annotated", "foreground", "probability_map")
_LATEST_DETECTIONS = 5 * SECOND  # after their frame, in the order of recording

_log = logging.getLogger(__name__)


class BagSource(Source):
    def __init__(
        self, path: Path, topic: str | None, fps: float | None, detections_topic: str | None
    ) -> None:
        self._bag = bag = Bag(path)
        self.path, self.files, self._steady = path, bag.files, fps is not None
        self.topic = bag.choose(topic, IMAGE_TYPES, [] if topic else camera_topics(bag), "--topic")
        self._detections_topic = detections_topic and bag.choose(
            detections_topic, DETECTOR_TYPES, [], "--detections"
        )
        self.length = bag.topics()[self.topic]
        entries = [entry for entry in islice(bag.read(self.topic), 12) if entry.message]
        stamps = {nanoseconds(entry.message.header.stamp) for entry in entries}
        self._stuck = stamps.pop() if len(stamps) == 1 and len(entries) > 2 else 0
        if self._stuck:
            text = "the stamps of %s are stuck at %.3f s: timing its frames by the bag's rate"
            _log.warning(text, self.topic, self._stuck / SECOND)
        first = [(entry.time_unless(self._stuck), entry.logged) for entry in entries]
        self._period = next(filter(None, map(_period, zip(*first))), SECOND / DEFAULT_FPS)
        self.fps = fps or min(max(SECOND / self._period, 0.01), 1000)

    def stamps(self) -> dict[int, int]:
        entries = enumerate(self._bag.read(self.topic), 1)
        return {number: entry.time for number, entry in entries if entry.message}

    def _read(self, only: Sequence[int]) -> Iterator[Record | str]:
        decoder = ImageDecoder()
        pairing = None
        if self._detections_topic:
            pairing = _Pairing(
                Bag(self._bag.path), self._detections_topic, self._period, self._stuck
            )
        entries: Iterable[Any] = pairwise(chain(self._bag.read(self.topic), [None]))
        wanted = numbered(entries, only)
        for (number, (entry, following)), pixels in ahead(lambda i: _pixels(i[1][0]), wanted):
            try:
                frame = decoder.eight_bit(*pixels.result())
            except InputError as error:
                yield f"frame {number} of {self.topic}: {error}"
                continue
            header = entry.message.header
            stamp = nominal_stamp(number, self.fps) if self._steady else nanoseconds(header.stamp)
            stamp = 0 if stamp == self._stuck and not self._steady else stamp
            yield Record.at(frame, number, stamp, header.frame_id)._replace(
                detections=pairing.take(entry, following) if pairing else None,
                logged=None if self._steady else entry.logged,
            )
        if pairing and only == ALL_FRAMES:
            pairing.finish()


def camera_topics(bag: Bag) -> list[str]:
    """The image topics but for depth, our own outputs and compressed copies of another."""
    topics = bag.topics(*IMAGE_TYPES)
    cameras: dict[str, str] = {}
    for topic in topics:  # sorted, so raw comes before /compressed, and that before /zstd
        camera = re.sub("/(compressed|zstd)$", "", topic)
        if camera.rpartition("/")[2] not in _OUR_IMAGES:
            cameras.setdefault(camera, topic)
    return [topic for topic in cameras.values() if len(cameras) == 1 or not _is_depth(bag, topic)]


def _pixels(entry: Entry) -> tuple[NDArray[Any], int | None]:
    if entry.message is None:
        raise InputError("its message is damaged")
    return stored_pixels(entry.message)


def _is_depth(bag: Bag, topic: str) -> bool:
    message = next((entry.message for entry in bag.read(topic) if entry.message), None)
    kind = getattr(message, "format", None) or getattr(message, "encoding", "")
    named_so = "depth" in topic.lower() and kind.startswith("mono16")
    return named_so or kind.startswith(("16UC1", "32FC1")) or "compressedDepth" in kind


def _period(times: Iterable[int]) -> float:
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    return statistics.median(steps) if steps else 0.0


class _Pairing:
    """Gives each detections message to the frame with the nearest stamp, however late it came."""

    def __init__(self, bag: Bag, topic: str, period: float, stuck: int) -> None:
        self._stuck = stuck
        self._name = f"{topic} in {bag.path}"
        self._entries = bag.read(topic)
        self._reach = period / 2
        self._waiting: list[tuple[int, Entry]] = []
        self._newest = -1
        self._total, self._used, self._unreadable = bag.topics()[topic], 0, 0

    def take(self, frame: Entry, following: Entry | None) -> list[Detection] | None:
        while self._newest <= frame.logged + _LATEST_DETECTIONS:
            if (entry := next(self._entries, None)) is None:
                break
            self._newest = entry.logged
            self._unreadable += entry.message is None
            if entry.message:
                self._waiting.append((entry.time_unless(self._stuck), entry))
        oldest, now = frame.logged - _LATEST_DETECTIONS, frame.time_unless(self._stuck)
        self._waiting = [pair for pair in self._waiting if pair[1].logged >= oldest]
        index = int(nearest([time for time, _ in self._waiting], now, self._reach))
        if index < 0:
            return None
        time, entry = self._waiting[index]
        later = following.time_unless(self._stuck) if following and following.message else now
        if abs(time - later) < abs(time - now):
            return None
        del self._waiting[index]
        self._used += 1
        return read_detections(entry.message)

    def finish(self) -> None:
        if self._unreadable > self._total / 2:
            raise InputError(
                f"{self._unreadable} messages on {self._name} are damaged, or in another layout "
                "than that of vision_msgs 2 to 4 (Foxy and later): record them again"
            )
        if not self._used:
            raise InputError(
                f"no readable message on {self._name} has a frame's stamp: "
                "choose the camera that the detector saw"
            )
        if unused := self._total - self._used:
            _log.warning("%d of %d messages on %s fit no frame", unused, self._total, self._name)
