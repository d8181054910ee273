"""Mobile objects in a fixed camera's view: reference image, foreground, boxes."""

from olnt_ros.detection.detector import Motion, MotionDetector

__all__ = ["Motion", "MotionDetector"]
