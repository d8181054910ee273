"""The columns of the tables that we write. An unknown value is None."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from olnt_ros.scene import Track
    from olnt_ros.site.events import Event
    from olnt_ros.site.merger import MergedTrack
    from olnt_ros.site.places import Place

Row = tuple[Any, ...]

FLOOR_COLUMNS = ("floor_x", "floor_y", "speed")
ERROR_COLUMNS = ("sigma_x", "sigma_y", "correlation")
TRACK_COLUMNS = (
    *("frame", "time", "id", "class", "state", "confidence", "x", "y", "w", "h", "vx", "vy"),
    *FLOOR_COLUMNS,
    *ERROR_COLUMNS,
)
EVENT_COLUMNS = ("frame", "time", "id", "class", "event", "name", "direction", "dwell", "reason")
MERGED_COLUMNS = ("frame", "time", "id", *FLOOR_COLUMNS, "cameras", "class", "tracks")

_SECONDS, _PIXELS, _METRES = 6, 2, 4  # decimals


def track_rows(
    frame: int, time: float, tracks: Iterable[Track], places: Mapping[int, Place]
) -> list[Row]:
    time = round(time, _SECONDS)
    return [
        (
            *(frame, time, track.number, track.label or None, track.state.value),
            _rounded(track.confidence, 3),
            *(_rounded(value, _PIXELS) for value in (*track.box, *track.velocity)),
            *_floor_cells(places.get(track.number)),
        )
        for track in tracks
        if track.placed
    ]


def event_rows(events: Iterable[Event], origin: float = 0.0) -> list[Row]:
    return [
        (
            *(event.frame, round(event.time - origin, _SECONDS)),
            int(event.id) if event.id.isdecimal() else event.id,
            *(event.label or None, event.kind, event.name, event.direction or None),
            None if event.dwell is None else round(event.dwell, 3),
            event.reason or None,
        )
        for event in events
    ]


def merged_rows(frame: int, time: float, tracks: Iterable[MergedTrack]) -> list[Row]:
    return [
        (
            *(frame, round(time, _SECONDS), track.id),
            *(_rounded(track.x, _METRES), _rounded(track.y, _METRES)),
            _rounded(math.hypot(*track.velocity), _METRES) if track.velocity else None,
            *(len(track.sources), track.label or None),
            " ".join(f"{camera}:{id_}" for camera, id_ in track.sources),
        )
        for track in tracks
    ]


def _floor_cells(place: Place | None) -> Iterable[float | None]:
    if place is None:
        return [None] * 6
    sigma_x, sigma_y = math.sqrt(place.xx), math.sqrt(place.yy)
    values = place.x, place.y, place.speed, sigma_x, sigma_y, place.xy / (sigma_x * sigma_y)
    return (_rounded(value, _METRES) for value in values)


def _rounded(value: float, decimals: int) -> float | None:
    return round(float(value), decimals) + 0.0 if math.isfinite(value) else None  # never -0.0
