"""The Fast DDS profile that lets large images through."""

from collections.abc import Mapping
from pathlib import Path

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_USERS_CHOICES = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def profile_variables(profile: Path) -> dict[str, str]:
    """What selects a profile, in Fast DDS 2 (Humble, Jazzy) and 3 (Kilted)."""
    return dict.fromkeys(_PROFILE_VARIABLES, str(profile))


def user_chose_transports(environment: Mapping[str, str]) -> bool:
    return (
        any(map(environment.get, _USERS_CHOICES))
        or any(Path(name).exists() for name in _USERS_FILES)
        # Humble adds a loopback transport to the profile's, whose UDP would reach other hosts.
        or environment.get("ROS_LOCALHOST_ONLY") == "1"
    )
