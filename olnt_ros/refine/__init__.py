"""Better tracks for a recording, by looking at later frames too."""

from olnt_ros.refine.background import learn_background
from olnt_ros.refine.refiner import Refiner

__all__ = ["Refiner", "learn_background"]
