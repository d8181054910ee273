"""Settings of the selector node."""

from dataclasses import dataclass

from olnt_ros.settings.definition import setting
from olnt_ros.settings.nodes import NodeSettings


@dataclass(frozen=True)
class SelectorSettings(NodeSettings):
    track_name: str = setting(
        "", "The id that a drawn box gets, so that each moves that one track. Empty numbers them."
    )
