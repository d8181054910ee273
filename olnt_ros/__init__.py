"""Find moving objects in a camera stream and follow each one."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# Lets a source or pip copy see the olnt_ros.msg that colcon generates.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from olnt_ros.boxes import Box as Box
    from olnt_ros.boxes import Detection as Detection
    from olnt_ros.detection import MotionDetector as MotionDetector
    from olnt_ros.errors import InputError as InputError
    from olnt_ros.offline import track as track
    from olnt_ros.scene import Scene as Scene
    from olnt_ros.trackers import create_tracker as create_tracker

# Imported on first use, so that `olnt --help` does not wait for numba.
_MODULES = {
    "Box": "boxes",
    "Detection": "boxes",
    "InputError": "errors",
    "MotionDetector": "detection",
    "Scene": "scene",
    "create_tracker": "trackers",
    "track": "offline",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
