"""The `cameras` argument of the camera_rig launch file. Needs no ROS."""

import re

from olnt_ros.errors import InputError

_NAME = r"/?[A-Za-z_]\w*(?:/[A-Za-z_]\w*)*"
_CAMERA = re.compile(rf"(?:({_NAME})=)?({_NAME})", re.ASCII)


def camera_namespaces(text: str) -> dict[str, str]:
    """Each camera's namespace and its absolute image topic. A YAML list does as well."""
    cameras: dict[str, str] = {}
    for entry in re.findall(r"""[^\s,\[\]'"]+""", re.sub(r"\s*=\s*", "=", text)):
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
