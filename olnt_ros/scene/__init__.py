"""Many objects at once: start, match, occlude, re-identify, end."""

from olnt_ros.scene.scene import Scene
from olnt_ros.scene.track import Track

__all__ = ["Scene", "Track"]
