"""What lines and zones are told, and what they report."""

import math
from typing import NamedTuple

from olnt_ros.scene import Track
from olnt_ros.settings.site import Corners

# An object must get this share of its size past a line or a zone's edge, so that jitter and
# lingering count once.
DEAD_BAND = 0.2


class Event(NamedTuple):
    """Dated when it happened, which is a little before it was certain."""

    frame: int
    time: float  # seconds, on the clock of the stamps
    id: str
    label: str
    kind: str  # cross, enter or leave
    name: str  # of the line or zone
    direction: str = ""  # of a crossing, in the image: left, right, up or down
    dwell: float | None = None  # seconds, on leaving
    reason: str = ""  # for leaving: moved, lost or stopped


class Count(NamedTuple):
    name: str
    corners: Corners
    totals: dict[str, int]  # a line's two directions, or a zone's `entered` and `inside`
    visits: int = 0  # that have ended
    dwell: float = 0.0  # seconds, summed over those

    def __str__(self) -> str:
        return f"{self.name}: " + ", ".join(f"{n} {what}" for what, n in self.totals.items())


class FrameTime(NamedTuple):
    frame: int
    time: float
    elapsed: float  # seconds since the start; it goes on where stamps stick or step back


class TrackPoint(NamedTuple):
    """Where a track stood when it was in sight."""

    x: float  # pixels
    y: float
    moment: FrameTime
    track: Track

    def event(self, moment: FrameTime, kind: str, name: str) -> Event:
        return Event(moment.frame, moment.time, self.track.id, self.track.label, kind, name)


def moment_between(before: FrameTime, after: FrameTime, share: float) -> FrameTime:
    """The first frame at or past this share of the way. The track may have been hidden in it."""
    frames = after.frame - before.frame
    back = frames - max(math.ceil(share * frames), 1)
    if back <= 0:
        return after
    seconds = (after.elapsed - before.elapsed) * back / frames
    return FrameTime(after.frame - back, after.time - seconds, after.elapsed - seconds)
