"""Runs every kernel of a tracker once, so that none is compiled or loaded while frames wait."""

from functools import cache

from olnt_ros import synthetic
from olnt_ros.boxes import Box
from olnt_ros.trackers import create_tracker


@cache
def warm_up(name: str) -> None:
    background = synthetic.texture(128, 128)
    for box in (Box(40, 40, 20, 30), Box(30, 30, 60, 60)):  # `olnt` treats large objects otherwise
        frame = synthetic.render(background, [(synthetic.sprite((40, 50, 200)), box)])
        tracker = create_tracker(name, frame, box, fps=5.0)
        for picture in (frame, background, background):  # it is followed, lost and sought
            tracker.update(picture)
