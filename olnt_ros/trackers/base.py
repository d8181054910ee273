"""What every tracker offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from olnt_ros.boxes import Box, checked_box
from olnt_ros.clock import Clock
from olnt_ros.frames import Frame, frame_size
from olnt_ros.maps import PlacedMap

LOST_AFTER = 1.0  # seconds out of sight


class State(str, Enum):
    TRACKED = "tracked"
    OCCLUDED = "occluded"  # out of sight just now, and expected near its predicted box
    LOST = "lost"

    def __str__(self) -> str:
        return self.value

    @classmethod
    def unseen_for(cls, seconds: float) -> "State":
        return cls.LOST if seconds > LOST_AFTER else cls.OCCLUDED


@dataclass(frozen=True)
class Estimate:
    box: Box
    confidence: float = 1.0
    state: State = State.TRACKED
    angle: float = 0.0  # radians, from the image's x axis towards its y axis
    box_angle: float = 0.0  # by which to turn `box`: 0 if that is upright around the turned object

    @property
    def visible(self) -> bool:
        """False when the box is only a prediction."""
        return self.state is State.TRACKED

    def corrected(self, box: Box) -> "Estimate":
        return Estimate(box, self.confidence, State.TRACKED, self.angle, self.box_angle)


class Tracker(ABC):
    """Follows one object.

    Alone, call `update`. A scene calls `locate`, perhaps `correct`, and `learn` only if the view
    is worth learning. A `mask` holds `Owner` values. Trackers keep neither frames nor masks.
    """

    def __init__(
        self,
        frame: Frame,
        box: Iterable[float],
        *,
        fps: float = 30.0,
        stamp: float | None = None,
        seed: int = 0,
        mask: PlacedMap | None = None,
    ) -> None:
        self.image_size = frame_size(frame)
        self.estimate = Estimate(checked_box(box, *self.image_size))
        self._clock = Clock(fps, stamp)
        self._dt = self._clock.period
        self._seed = seed
        self._start(frame, mask)

    def update(self, frame: Frame, stamp: float | None = None) -> Estimate:
        """Follow the object into the next frame. Without a stamp, 1/fps has passed."""
        self.locate(frame, stamp)
        self.learn(frame)
        return self.estimate

    def locate(
        self,
        frame: Frame,
        stamp: float | None = None,
        mask: PlacedMap | None = None,
        expected: Box | None = None,
    ) -> Estimate:
        """Find the object. With `expected`, look around that box alone, whatever the state."""
        size = frame_size(frame)
        if size != self.image_size:
            sx, sy = size[0] / self.image_size[0], size[1] / self.image_size[1]
            self.image_size = size
            self.estimate = replace(self.estimate, box=self.estimate.box.rescaled(sx, sy))
            self._rescale(sx, sy)
        self._dt = self._clock.step(stamp)
        self.estimate = self._locate(frame, mask, expected)
        return self.estimate

    def correct(self, box: Box) -> None:
        """Take the caller's word that the object is visible at `box` in the frame last located."""
        self.estimate = self.estimate.corrected(box)
        self._correct(box)

    @abstractmethod
    def learn(self, frame: Frame, mask: PlacedMap | None = None) -> None:
        """Adapt to the frame last located, as far as the tracker trusts it."""

    @abstractmethod
    def probability_map(self) -> PlacedMap:
        """For each pixel around the last box, the probability that it is the object's (float32)."""

    @abstractmethod
    def map_around(self, frame: Frame, box: Box) -> PlacedMap:
        """The same for a box in a frame that it was not asked to locate. Changes nothing."""

    @abstractmethod
    def _start(self, frame: Frame, mask: PlacedMap | None) -> None:
        """Learn the object in `self.estimate.box`."""

    @abstractmethod
    def _locate(self, frame: Frame, mask: PlacedMap | None, expected: Box | None) -> Estimate:
        """The estimate for a frame that is `self._dt` seconds after the last."""

    @abstractmethod
    def _correct(self, box: Box) -> None:
        """Bring private state in line with a corrected box."""

    @abstractmethod
    def _rescale(self, sx: float, sy: float) -> None:
        """Bring private state in line with a new image size; `self.estimate` already is."""
