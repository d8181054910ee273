"""Runs every kernel of a tracker once, so that none is compiled while frames wait."""

from functools import cache

import numpy as np

from olnt_ros import synthetic
from olnt_ros.boxes import Box
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.trackers import create_tracker


@cache
def warm_up(tracker_name: str) -> None:
    view = Box(0, 0, 320, 240)
    background = synthetic.texture(320, 240)
    mask = PlacedMap(np.full((24, 32), Owner.FOREGROUND, np.uint8), view)
    # Trackers may treat small and large objects differently.
    for box in (Box(100, 60, 20, 30), Box(100, 60, 120, 120)):
        frame = synthetic.render(background, [(synthetic.sprite((40, 50, 200)), box)])
        tracker = create_tracker(tracker_name, frame, box, fps=5.0, mask=mask)
        for picture in 6 * [frame] + 5 * [background] + [frame]:
            tracker.update(picture)
        tracker.locate(frame, None, mask, box)
        tracker.correct(box)
        tracker.learn(frame, mask)
        tracker.similarity(frame, box, mask)
        tracker.map_around(frame, box)
