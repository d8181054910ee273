"""What we need of one file of a bag, and how rosbags supplies it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from rosbags import rosbag1
from rosbags.interfaces import MessageDefinitionFormat


class Topic(NamedTuple):
    name: str
    type: str
    length: int  # messages
    definition: str = ""  # the text of its .msg files; bags from before Iron hold none
    ros1: bool = False


class Storage(Protocol):
    topics: list[Topic]  # a name can stand several times, once for each publisher

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        """Each message's time of recording in nanoseconds, and its bytes."""


class WholeFile:
    """A file that an open reader from rosbags takes."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        ros1 = isinstance(reader, rosbag1.Reader)
        self.topics = [
            Topic(link.topic, link.msgtype, link.msgcount, _definition(link.msgdef), ros1)
            for link in reader.connections
        ]

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        links = [link for link in self._reader.connections if link.topic == topic]
        return ((logged, data) for _, logged, data in self._reader.messages(links))


def _definition(given: Any) -> str:
    return given.data if given and given.format == MessageDefinitionFormat.MSG else ""
