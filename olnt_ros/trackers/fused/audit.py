"""A check against slow drift, which no jump in the distances ever reveals.

A box can creep onto a part of its object while the model learns along. So now and then the model
of the first moments looks around the box, and is reinstated if it fits clearly better elsewhere.
"""

import math

from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused.appearance import Appearance
from olnt_ros.trackers.fused.locator import Locator, Match
from olnt_ros.trackers.fused.shape import Shape
from olnt_ros.trackers.pool import ModelPool

FOUNDED_AFTER = 6  # frames
INTERVAL = 8  # frames: counted so, it costs the same share at any frame rate
RECOGNISED, CLEARLY = 0.53, 0.23  # the correlation that it takes, and the gain over the present box
NEARLY = 0.1  # a near miss is aligned and looked at again
LARGER = 1.4
SPREAD = 0.5  # object sizes
SAME_THING = 0.35  # the share of the smaller box that must lie in the other


class Audit:
    def __init__(self, locator: Locator, shape: Shape, pool: ModelPool[Appearance]) -> None:
        self._locator, self._shape, self._pool = locator, shape, pool
        self.founder: Appearance | None = None
        self._frames = 0

    def check(self, frame: Frame, mask: PlacedMap | None, match: Match) -> Match | None:
        """The match that corrects this one, if any."""
        self._frames += 1
        if self._frames == FOUNDED_AFTER:
            self.founder = self._pool.models[0].copy()
        founder, (turn, due) = self.founder, divmod(self._frames, INTERVAL)
        if founder is None or due:
            return None
        present = founder.template.correlation(*match.view)
        if present > RECOGNISED:
            return None
        # By turns at the first size, and somewhat larger than now: creep mostly shrinks.
        scale = math.log(LARGER * match.pose.size / founder.pose.size) if turn % 2 else 0.0
        place = founder.pose.at(match.pose.centre).changed(0, 0, scale, scale)
        other = self._locator.match(frame, mask, place, SPREAD, founder, [founder])
        if RECOGNISED - NEARLY < other.correlations[0] < RECOGNISED:
            place = self._shape.aligned(other, haste=2.0)
            other = self._locator.match(frame, mask, place, SPREAD, founder, [founder])
        boxes = match.pose.box, other.pose.box
        shared = boxes[0].intersection(boxes[1]).area / min(box.area for box in boxes)
        if other.correlations[0] < max(RECOGNISED, present + CLEARLY) or shared < SAME_THING:
            return None
        model = founder.copy()
        self._pool.fall_back([model], model)
        return other._replace(model=model)
