"""OpenCV's trackers of one object, with their defaults, behind our interface."""

from pathlib import Path
from typing import Any

import cv2

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.trackers import Estimate, State

PEERS = ("NanoTrack", "CSRT", "KCF", "MOSSE")


class Peer:
    def __init__(self, name: str, frame: Frame, box: Box, weights: Path | None) -> None:
        self._tracker = _create(name, weights)
        self._tracker.init(frame, tuple(round(value) for value in box))
        self._box = box

    def update(self, frame: Frame) -> Estimate:
        """A peer that reports failure returns no box, so it keeps its last one."""
        found, box = self._tracker.update(frame)
        if found:
            self._box = Box(*box)
        return Estimate(self._box, state=State.TRACKED if found else State.LOST)


def check_peer(name: str, weights: Path | None) -> None:
    try:
        _create(name, weights)
    except AttributeError:
        raise SystemExit(f"{name} needs OpenCV's contrib build: use benchmarks/run") from None


def _create(name: str, weights: Path | None) -> Any:
    contrib: Any = cv2
    if name == "MOSSE":
        return contrib.legacy.TrackerMOSSE_create()
    if name != "NanoTrack":
        return getattr(contrib, f"Tracker{name}_create")()
    parameters = contrib.TrackerNano_Params()
    for field, part in (("backbone", "backbone"), ("neckhead", "head")):
        file = next(weights.glob(f"*{part}*.onnx"), None) if weights else None
        if file is None:
            raise SystemExit(f"NanoTrack needs --nano, a folder with nanotrack_{part}_sim.onnx")
        setattr(parameters, field, str(file))
    return contrib.TrackerNano_create(parameters)
