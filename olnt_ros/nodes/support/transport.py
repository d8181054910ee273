"""The Fast DDS profile that lets large images through."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_directory, get_search_paths

_OLD_VARIABLE, _NEW_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_USERS_CHOICES = (_OLD_VARIABLE, _NEW_VARIABLE, "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_ROOM = 128 << 20  # bytes: for our segment, and those of the processes that start beside us


def large_images_profile() -> tuple[str, str]:
    """The environment variable and its value. Fast DDS 3, from Kilted on, has renamed it."""
    renamed = any(Path(prefix, "share/fastdds/cmake").is_dir() for prefix in get_search_paths())
    profile = Path(get_package_share_directory("olnt_ros"), "config", "large_images.xml")
    return _NEW_VARIABLE if renamed else _OLD_VARIABLE, str(profile)


def has_room_for_segments() -> bool:
    """A container's /dev/shm may hold no more than one or two."""
    shared = Path("/dev/shm")
    return not shared.is_dir() or shutil.disk_usage(shared).free >= _ROOM


def user_chose_transports(environment: Mapping[str, str]) -> bool:
    return any(map(environment.get, _USERS_CHOICES)) or any(Path(n).exists() for n in _USERS_FILES)


def advice_on_losses(middleware: str) -> str:
    """What lets large images through, given the name of the middleware in use."""
    if "fastrtps" in middleware:
        return "start the camera with " + "=".join(large_images_profile())
    return f"give {middleware} larger buffers, or use the camera's compressed topic"
