"""Follows an object back in time, from where the scene first had it whole."""

from collections.abc import Iterator, Sequence

from olnt_ros.boxes import Box
from olnt_ros.scene import Track
from olnt_ros.scene.history import Moment
from olnt_ros.scene.tables import SAME_OBJECT
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.trackers import create_tracker
from olnt_ros.trackers.identity import RECOGNISED

IN_VIEW = 0.9  # the share of a box; with less, the object is just coming in


def follow_back(
    box: Box, earlier: Sequence[tuple[Moment, list[Box]]], settings: TrackerSettings
) -> Iterator[tuple[Moment, Track]]:
    """`earlier` starts with the frame of `box`, goes back, and has each frame's other objects."""
    first = earlier[0][0]
    if len(earlier) < 2 or not _in_view(box, first):
        return
    # A tracker needs stamps that rise.
    options = {"stamp": 1.0, "seed": settings.seed}
    tracker = create_tracker(settings.tracker, first.full_frame(), box, **options)
    view = first.signature(box)
    for moment, others in earlier[1:]:
        found = tracker.update(moment.full_frame(), 1.0 + first.time - moment.time)
        taken = any(found.box.intersection(o).area > SAME_OBJECT * found.box.area for o in others)
        if taken or not found.visible or moment.signature(found.box) @ view < RECOGNISED:
            return
        yield moment, Track("", 0, found.box, found.confidence)
        if not _in_view(found.box, moment):
            return


def _in_view(box: Box, moment: Moment) -> bool:
    return box.grown(1.2).clipped(*moment.size).area > 1.2**2 * IN_VIEW * box.area
