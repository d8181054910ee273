"""Other trackers of one object, with their defaults, behind our interface."""

from pathlib import Path
from typing import Any

import cv2

from benchmarks import nanotrack
from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.trackers import Estimate, State

WEIGHTS = {
    "NanoTrack3": nanotrack.FILES,
    "NanoTrack2": ("nanotrack_backbone_sim.onnx", "nanotrack_head_sim.onnx"),
}
PEERS = (*WEIGHTS, "CSRT", "KCF", "MOSSE")


class OpenCvPeer:
    def __init__(self, name: str, frame: Frame, box: Box, weights: Path | None) -> None:
        contrib: Any = cv2
        if name == "MOSSE":
            self._tracker = contrib.legacy.TrackerMOSSE_create()
        elif name in WEIGHTS and weights:
            parameters = contrib.TrackerNano_Params()
            parameters.backbone, parameters.neckhead = (str(weights / f) for f in WEIGHTS[name])
            self._tracker = contrib.TrackerNano_create(parameters)
        else:
            self._tracker = getattr(contrib, f"Tracker{name}_create")()
        self._tracker.init(frame, tuple(round(value) for value in box))
        self._box = box

    def update(self, frame: Frame) -> Estimate:
        """A peer that reports failure returns no box, so it keeps its last one."""
        found, box = self._tracker.update(frame)
        if found:
            self._box = Box(*box)
        return Estimate(self._box, state=State.TRACKED if found else State.LOST)


def create_peer(name: str, frame: Frame, box: Box, weights: Path | None) -> Any:
    if name == "NanoTrack3" and weights:
        return nanotrack.NanoTrackV3(frame, box, weights)
    return OpenCvPeer(name, frame, box, weights)


def lacking(name: str, weights: Path | None) -> str | None:
    """What a peer needs and does not have."""
    files = WEIGHTS.get(name, ())
    if not all(weights and (weights / file).is_file() for file in files):
        return f"--nano, a folder with {' and '.join(files)}"
    return None if hasattr(cv2, "legacy") else "OpenCV's contrib build: use benchmarks/run"
