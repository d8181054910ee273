"""Tracks as a ROS 2 bag."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import Writer

from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import DETECTIONS_TYPE, known_types
from olnt_ros.io.bags.sqlite import misread_as_uri
from olnt_ros.io.messages import tracks_message
from olnt_ros.io.outputs import Output, visible_files
from olnt_ros.io.stamps import SECOND

if TYPE_CHECKING:
    from olnt_ros.scene import Track

_MARK = "written_by_olnt"


class BagWriter(Output):
    """One Detection2DArray on /tracks for each frame, in the SQLite form that Humble can play."""

    def __init__(self, path: str | Path, *, live: bool = False) -> None:
        if misread_as_uri(place := Path(path).resolve()):
            raise InputError(f"cannot write a bag to {place}: choose another path, with no # ? %")
        _refuse_recordings(Path(path))
        super().__init__(path, folder=True, live=live)
        self._writer = Writer(self._draft, version=8)
        self._writer.set_custom_data(_MARK, "tracks")
        self._writer.open()
        self._stack.callback(self._writer.close)
        self._topic = self._writer.add_connection(
            "/tracks", DETECTIONS_TYPE, typestore=known_types()
        )

    def write(
        self, stamp: int, frame_id: str, tracks: Iterable[Track], logged: int | None = None
    ) -> None:
        """Times are nanoseconds. `logged` is when the message plays: by default, at its stamp."""
        message = tracks_message(BlankMessages(), header(stamp, frame_id), tracks)
        data = known_types().serialize_cdr(message, DETECTIONS_TYPE)
        self._writer.write(self._topic, logged or stamp, data)


class BlankMessages:
    """Stands in for `vision_msgs.msg`. rosbags's own classes have no default values."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return _maker(f"vision_msgs/msg/{name}")


def header(stamp: int, frame_id: str) -> Any:
    types = known_types().types
    time = types["builtin_interfaces/msg/Time"](*divmod(stamp, SECOND))
    return types["std_msgs/msg/Header"](time, frame_id)


@cache
def _maker(name: str) -> Callable[..., Any]:
    kind = known_types().types[name]
    blanks = {field: _blank(*shape) for field, shape in known_types().fielddefs[name][1]}
    if name == "geometry_msgs/msg/Quaternion":
        blanks["w"] = lambda: 1.0
    return lambda **given: kind(**{field: blank() for field, blank in blanks.items()} | given)


def _blank(node: Nodetype, detail: Any) -> Callable[[], Any]:
    if node == Nodetype.NAME:
        return _maker(detail)
    if node == Nodetype.ARRAY:
        return lambda: np.zeros(detail[1])
    if node == Nodetype.SEQUENCE:
        return list
    return str if detail[0] == "string" else int


def _refuse_recordings(path: Path) -> None:
    """Only a folder that is empty, or that holds an earlier result and no more, is replaced."""
    names = {file.name for file in visible_files(path)}
    ours = names == {"metadata.yaml", f"{path.resolve().name}.db3"}
    if names and not (ours and _MARK.encode() in (path / "metadata.yaml").read_bytes()):
        raise InputError(f"{path} holds files that olnt did not write: give a new folder")
