"""ROS 1 and ROS 2 bags, read through rosbags without ROS."""

import logging
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from olnt_ros.errors import InputError
from olnt_ros.io.bags.files import damaged, open_part, recording_parts, unpacked
from olnt_ros.io.bags.sqlite import journal
from olnt_ros.io.bags.storage import Storage, Topic
from olnt_ros.io.definitions import FOXY_VISION_MSGS, VISION_MSGS
from olnt_ros.io.stamps import nanoseconds

DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"

_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    message: Any  # None if its bytes do not fit its type
    logged: int  # nanoseconds

    @property
    def time(self) -> int:
        """The header's stamp, or for want of one the time of recording."""
        return nanoseconds(self.message.header.stamp) or self.logged

    def time_unless(self, stuck: int) -> int:
        """The same where a camera's stamps are stuck at one value, which then says nothing."""
        return self.logged if self.time == stuck else self.time


@cache
def known_types(foxy: bool = False) -> Typestore:
    """For writing, and for bags from before Iron, which hold no definitions."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in (FOXY_VISION_MSGS if foxy else VISION_MSGS).items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    return store


class Bag:
    """One recording, given by its folder or any file of it. Read one topic at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stack = ExitStack()
        weakref.finalize(self, self._stack.close)
        parts = recording_parts(path)
        self.files = [*parts, *map(journal, parts), parts[0].with_name("metadata.yaml")]
        self._parts: dict[Path, Storage] = {}
        for part in parts:
            try:
                self._parts[part] = open_part(part, self._stack)
            except Exception as error:  # damage surfaces as any error of any decoder
                if part != parts[-1] or not self._parts:
                    raise damaged(part, error) from None
                _log.warning("left out the last part: %s", damaged(part, error))

    def topics(self, *types: str) -> dict[str, int]:
        """The number of messages on each topic that has any: of these types, or else of all."""
        counts: Counter[str] = Counter()
        for storage in self._parts.values():
            for topic in storage.topics:
                if topic.type in types or not types:
                    counts[topic.name] += topic.length
        return dict(sorted((+counts).items()))

    def choose(
        self, wanted: str | None, types: Sequence[str], likely: Sequence[str], option: str
    ) -> str:
        """The topic that was asked for, or else the only `likely` one."""
        topics = self.topics(*types)
        kind = types[0].rpartition("/")[2]
        if not topics:
            others = ", ".join(list(self.topics())[:10]) or "no messages at all"
            raise InputError(f"{self.path} has no {kind} topic: it holds {others}")
        if wanted is None:
            if len(likely) == 1:
                return likely[0]
            choices = ", ".join(likely or topics)
            raise InputError(f"{self.path}: choose a topic with {option}, one of {choices}")
        bare = wanted.strip("/")
        for name in (wanted, f"/{bare}", bare, f"/{bare}/compressed"):
            if name in topics:
                return name
        raise InputError(
            f"{self.path} has no {kind} on {wanted}: give {option} one of {', '.join(topics)}"
        )

    def read(self, topic: str) -> Iterator[Entry]:
        for part, storage in self._parts.items():
            try:
                yield from _entries(storage, topic)
            except Exception as error:
                raise damaged(part, error) from None


def _entries(storage: Storage, name: str) -> Iterator[Entry]:
    topic = next((topic for topic in storage.topics if topic.name == name), None)
    if topic is None:
        return
    stores = _layouts(topic.type, topic.definition)
    for logged, data in storage.messages(name):
        yield Entry(_message(data, topic, stores), logged)


def _message(data: bytes, topic: Topic, stores: Iterable[Typestore]) -> Any:
    """By the first layout that fits its bytes; None if none does."""
    for store in stores:
        with suppress(Exception):
            if topic.ros1:
                return store.deserialize_ros1(data, topic.type)
            return store.deserialize_cdr(unpacked(data), topic.type)
    return None


@cache
def _layouts(name: str, definition: str) -> tuple[Typestore, ...]:
    """Only the type in use is parsed, so that no other topic can slow or stop the reading."""
    if not definition:
        return (
            (known_types(), known_types(foxy=True)) if name == DETECTIONS_TYPE else (known_types(),)
        )
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, name))
    return (store,)
