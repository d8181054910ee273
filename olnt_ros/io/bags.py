"""ROS 1 and ROS 2 bags, read through rosbags without ROS."""

import logging
import re
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from olnt_ros.errors import InputError
from olnt_ros.io.definitions import VISION_MSGS
from olnt_ros.io.outputs import visible_files
from olnt_ros.io.stamps import nanoseconds

DETECTIONS_TYPE = "vision_msgs/msg/Detection2DArray"

_REPAIRS = {
    ".bag": "`rosbag reindex`",
    ".active": "`rosbag reindex`",
    ".mcap": "`mcap recover`",
    ".db3": "`sqlite3 .recover`",
}

_log = logging.getLogger(__name__)


class Entry(NamedTuple):
    message: Any  # None if its bytes do not fit its type
    logged: int  # nanoseconds

    @property
    def time(self) -> int:
        """The header's stamp, or for want of one the time of recording."""
        return nanoseconds(self.message.header.stamp) or self.logged


class _AnyQos:
    """rosbags yields nothing for a topic whose QoS differs between metadata.yaml and the storage.

    In bags that rosbag2 has converted or reindexed it often does.
    """

    def __eq__(self, other: object) -> bool:
        return True


@cache
def known_types() -> Typestore:
    """For writing, and for bags from before Iron, which hold no definitions."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in VISION_MSGS.items():
        store.register(get_types_from_msg(text, f"vision_msgs/msg/{name}"))
    return store


class Bag:
    """One recording, given by its folder or any file of it. Read one topic at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stack = ExitStack()
        weakref.finalize(self, self._stack.close)
        parts = _parts(path)
        self.files = [file for p in parts for file in (p.iterdir() if p.is_dir() else [p])]
        self._readers: list[Any] = []
        for part in parts:
            try:
                self._readers.append(self._open(part))
            except Exception as error:  # damage surfaces as any error of any decoder
                if part != parts[-1] or not self._readers:
                    raise _damaged(part, error) from None
                _log.warning("left out the last part: %s", _damaged(part, error))
        for log in (file for file in self.files if file.name.endswith("-wal")):
            if log.stat().st_size:
                _log.warning("the recording was cut off: the messages in %s are left out", log)

    def topics(self, *types: str) -> dict[str, int]:
        """The number of messages on each topic that has any: of these types, or else of all."""
        counts: Counter[str] = Counter()
        for reader in self._readers:
            for connection in reader.connections:
                if connection.msgtype in types or not types:
                    counts[connection.topic] += connection.msgcount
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
        for reader in self._readers:
            connections = [
                c._replace(ext=_AnyQos()) for c in reader.connections if c.topic == topic
            ]
            if not connections:
                continue
            try:
                store = _types(connections[0].msgtype, connections[0].msgdef)
                old = isinstance(reader, rosbag1.Reader)
                deserialize = store.deserialize_ros1 if old else store.deserialize_cdr
                for connection, logged, data in reader.messages(connections):
                    try:
                        message = deserialize(data, connection.msgtype)
                    except Exception:
                        message = None
                    yield Entry(message, logged)
            except Exception as error:
                raise _damaged(Path(reader.path), error) from None

    def _open(self, part: Path) -> Any:
        if part.is_file() and part.suffix in (".bag", ".active"):
            return self._stack.enter_context(rosbag1.Reader(part))
        if re.search("[#?%]", str(part)):  # rosbags puts the path into an SQLite URI unquoted
            link = Path(self._stack.enter_context(TemporaryDirectory()), "bag" + part.suffix)
            link.symlink_to(part.resolve())
            part = link
        return self._stack.enter_context(rosbag2.Reader(part))


@cache
def _types(name: str, definition: Any) -> Typestore:
    """Only the type in use is parsed, so that no other topic can slow or stop the reading."""
    if definition.format != MessageDefinitionFormat.MSG or not definition.data:
        return known_types()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition.data, name))
    return store


def _parts(path: Path) -> list[Path]:
    """A folder with metadata.yaml, or the files of a recording that has none."""
    folder = path if path.is_dir() else path.parent
    metadata = folder / "metadata.yaml"
    listing = metadata.read_bytes() if metadata.is_file() else b""
    if listing and (path in (folder, metadata) or path.name.encode() in listing):
        return [folder]
    files = [f for f in visible_files(folder) if f.suffix in _REPAIRS] if path.is_dir() else [path]
    if not files or files[0].suffix not in _REPAIRS:
        raise InputError(f"{path} lacks its metadata.yaml: restore it with `ros2 bag reindex`")
    if len({re.sub(r"_\d+$", "", file.name.split(".")[0]) for file in files}) > 1:
        names = ", ".join(sorted(file.name for file in files)[:10])
        raise InputError(f"{path} holds several recordings: give one of {names}")
    return sorted(files, key=lambda file: [int(n) for n in re.findall(r"\d+", file.name)])


def _damaged(part: Path, error: Exception) -> InputError:
    files = part.iterdir() if part.is_dir() else [part]
    repair = next((_REPAIRS[f.suffix] for f in files if f.suffix in _REPAIRS), "`ros2 bag reindex`")
    reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
    return InputError(
        f"{part} is damaged, or its recording was cut off ({reason}): repair it with {repair}"
    )
