"""The MCAP files that rosbags refuses: those of ROS 1, and those whose recording was cut off."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcap.reader import NonSeekingReader, SeekingReader
from rosbags.typesys.msg import normalize_msgtype

from olnt_ros.io.bags.storage import Topic


class McapFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        summary = self._summary()
        self.cut_off = False
        if summary and summary.statistics and summary.chunk_indexes:
            self._indexed, counts = True, summary.statistics.channel_message_counts
            kinds = {n: (summary.schemas.get(c.schema_id), c) for n, c in summary.channels.items()}
        else:
            self._indexed, counts, kinds = False, Counter(), {}
            for schema, channel, _ in self._whole_messages():
                counts[channel.id] += 1
                kinds[channel.id] = schema, channel
        self.topics = [_topic(*kind, counts.get(n, 0)) for n, kind in kinds.items() if kind[0]]

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        found = self._by_index(topic) if self._indexed else self._whole_messages(topic)
        return ((message.log_time, message.data) for _, _, message in found)

    def _summary(self) -> Any:
        with self._path.open("rb") as file, suppress(Exception):  # any error, at a torn end
            return SeekingReader(file).get_summary()
        return None

    def _by_index(self, topic: str) -> Iterator[Any]:
        with self._path.open("rb") as file:
            yield from SeekingReader(file).iter_messages([topic])

    def _whole_messages(self, topic: str | None = None) -> Iterator[Any]:
        """Up to the first damage, in the file's order: sorting would load them all."""
        with self._path.open("rb") as file:
            reader = NonSeekingReader(file, validate_crcs=True)
            try:
                yield from reader.iter_messages([topic] if topic else None, log_time_order=False)
            except Exception:
                self.cut_off = True


def _topic(schema: Any, channel: Any, count: int) -> Topic:
    text = schema.data.decode(errors="replace") if schema.encoding in ("ros1msg", "ros2msg") else ""
    name = normalize_msgtype(schema.name) if "/" in schema.name else schema.name
    return Topic(channel.topic, name, count, text, channel.message_encoding == "ros1")
