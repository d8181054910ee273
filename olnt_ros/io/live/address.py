"""What names a live camera, and how much of that may be shown."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from olnt_ros.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_URL = re.compile(r"([a-z][a-z0-9+]+)://([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# Also an address that was mistyped, or that lacks its scheme.
_LIKE_ADDRESS = re.compile(
    r"\b[a-z]\w+://.*|\b(?:rtsps?|https?):.*|[^\s/=]+:[^=].*@.*", re.IGNORECASE
)


class Address(NamedTuple):
    name: str  # for messages: never more than the scheme, the host and the port
    target: str | int  # for OpenCV: a URL with its password, or a device's path or number

    def __repr__(self) -> str:
        return self.name


def live_address(source: str | os.PathLike[str]) -> Address | None:
    """None for what is no live camera. A file or folder called `0` comes before device 0."""
    text = os.fspath(source)
    if url := _URL.fullmatch(text.strip()):
        return _stream(*url.groups())
    if re.fullmatch("[0-9]{1,2}", text) and not Path(text).exists():
        return Address(f"camera {text}", int(text))
    if text.startswith(("/dev/video", "/dev/v4l/")):
        return Address(text, text)
    if text.startswith("/dev/") and Path(text).resolve().match("/dev/video*"):  # a udev rule's link
        return Address(text, text)
    return None


def without_passwords(message: str, arguments: Iterable[str]) -> str:
    """For a message that may repeat an argument, which may be an address in the wrong place."""
    for found in filter(None, map(_LIKE_ADDRESS.search, arguments)):
        for form in (found[0], str(Path(found[0])), repr(found[0])[1:-1]):
            message = message.replace(form, "<address>")
    return message


def _stream(scheme: str, authority: str, rest: str) -> Address:
    scheme = scheme.lower()
    if scheme not in _SCHEMES:
        raise InputError(f"{scheme} addresses are not supported: use {', '.join(_SCHEMES)}")
    host = authority.rpartition("@")[2]
    if not _HOST.fullmatch(host):
        raise InputError(
            f"the {scheme} address has no valid host and port: "
            "in a password, write / as %2F, ? as %3F and # as %23"
        )
    # Cameras also take passwords in the path and the query, so those are never shown. And if an
    # @ comes later, what looks like the host may be a piece of the password.
    name = f"the {scheme} stream" if "@" in rest else f"{scheme}://{host}"
    return Address(name, _VARIABLE.sub(_from_environment, f"{scheme}://{authority}{rest}"))


def _from_environment(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise InputError(f"the address uses {variable[0]}, which is not set: export it")
    return quote(os.environ[variable[1]], safe="")
