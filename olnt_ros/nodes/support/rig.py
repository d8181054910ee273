"""The `cameras` of the camera_rig launch file and of the merger. Needs no ROS."""

import re
from collections.abc import Iterable
from pathlib import Path

from olnt_ros.errors import InputError
from olnt_ros.settings.files import read_text_setting

_NAME = r"/?[A-Za-z_]\w*(?:/[A-Za-z_]\w*)*"
_CAMERA = re.compile(rf"(?:({_NAME})=)?({_NAME})", re.ASCII)


def camera_namespaces(text: str) -> dict[str, str]:
    """Each camera's namespace and its absolute image topic. A YAML list does as well."""
    cameras: dict[str, str] = {}
    for entry in _entries(text):
        match = _CAMERA.fullmatch(entry)
        if not match:
            raise InputError(f"cameras has {entry!r}: give an image topic, or NAMESPACE=TOPIC")
        topic = "/" + match[2].lstrip("/")
        beside = topic.removesuffix("/compressed").rpartition("/")[0] or topic
        namespace = "/" + (match[1] or beside).lstrip("/")
        if namespace in cameras:
            raise InputError(
                f"{cameras[namespace]} and {topic} would share the namespace {namespace}: "
                "name each, as NAMESPACE=TOPIC"
            )
        cameras[namespace] = topic
    if not cameras:
        raise InputError("cameras is empty: give image topics, separated by commas")
    return cameras


def cameras_on_the_floor(namespaces: Iterable[str], params: Path) -> list[str]:
    """Those whose trackers get `floor_points` from this parameter file."""
    return [n for n in namespaces if read_text_setting(params, f"{n}/tracker", "floor_points")]


def merged_namespaces(text: str, own: str) -> list[str]:
    """The merger's cameras as absolute namespaces. A relative one lies in the merger's own."""
    own, cameras = own.rstrip("/"), []
    for entry in _entries(text):
        name = entry.removesuffix("/tracks_3d").rstrip("/")
        cameras.append(name if name.startswith("/") else f"{own}/{name}")
        if not re.fullmatch(_NAME, name, re.ASCII) or cameras[-1] == own:
            raise InputError(f"cameras has {entry!r}: give trackers' namespaces, not the merger's")
    return list(dict.fromkeys(cameras))


def _entries(text: str) -> list[str]:
    return re.findall(r"""[^\s,\[\]'"]+""", re.sub(r"\s*=\s*", "=", text))
