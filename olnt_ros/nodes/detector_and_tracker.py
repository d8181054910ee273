"""Both nodes in one process, so that each image crosses DDS once."""

from olnt_ros.nodes.detector import DetectorNode
from olnt_ros.nodes.support.base import CameraNode
from olnt_ros.nodes.support.process import run
from olnt_ros.nodes.tracker import TrackerNode


def create() -> list[CameraNode]:
    tracker = TrackerNode(own_detector=True)
    return [DetectorNode(tracker.feed, tracker.take_motion), tracker]


def main() -> None:
    run(create)
