"""Trackers that follow one object, behind one interface."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.trackers.base import Estimate, State, Tracker

__all__ = ["Estimate", "State", "Tracker", "create_tracker"]

_CLASSES = {"fused": "FusedTracker", "olnt": "OlntTracker", "validation": "ValidationTracker"}


def create_tracker(name: str, frame: Frame, box: Iterable[float], **options: Any) -> Tracker:
    """Start following `box` (x, y, w, h). The options are `fps`, `stamp`, `seed` and `mask`."""
    if name not in _CLASSES:
        raise InputError(f"there is no tracker {name!r}: give one of {', '.join(_CLASSES)}")
    kind: type[Tracker] = getattr(import_module(f"{__name__}.{name}.tracker"), _CLASSES[name])
    return kind(frame, box, **options)
