"""What a camera tells the merger about one of its tracks."""

from typing import NamedTuple

Covariance = tuple[float, float, float]  # xx, xy and yy, in square metres


class FloorMeasurement(NamedTuple):
    id: str
    x: float  # metres
    y: float
    covariance: Covariance = (0.09, 0.0, 0.09)
    label: str = ""
