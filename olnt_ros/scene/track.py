"""What the scene reports about an object."""

from dataclasses import dataclass

from olnt_ros.boxes import Box
from olnt_ros.trackers import State


@dataclass(frozen=True)
class Track:
    id: str  # the name that it was given, or else its number
    number: int  # counts from 1 and is never reused
    box: Box
    confidence: float = 1.0
    state: State = State.TRACKED
    angle: float = 0.0  # radians
    velocity: tuple[float, float] = (0.0, 0.0)  # pixels a second
    age: float = 0.0  # seconds
    unseen: float = 0.0  # seconds
    label: str = ""
    placed: bool = True  # False when the box is too stale to act on
    chosen: bool = False  # it is sought until it is dropped
