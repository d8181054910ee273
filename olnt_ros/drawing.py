"""Tracks drawn over a frame."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame

if TYPE_CHECKING:
    from olnt_ros.scene import Track
    from olnt_ros.site.events import Count

Colour = tuple[int, int, int]

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN_TURN = (math.sqrt(5) - 1) / 2  # keeps the hues of successive tracks far apart
_LINE_COLOUR, _ZONE_COLOUR = (0, 255, 255), (255, 255, 255)
_LONGEST_TEXT = 40
_FARTHEST = 30_000  # pixels; OpenCV draws in fixed point


@lru_cache(maxsize=512)
def track_colour(number: int) -> Colour:
    """A bright BGR colour that stays with a track."""
    red, green, blue = colorsys.hsv_to_rgb(number * _GOLDEN_TURN % 1, 0.7, 255)
    return round(blue), round(green), round(red)


def annotate(frame: Frame, tracks: Iterable[Track], counts: Iterable[Count] = ()) -> Frame:
    """A BGR copy with each placed track's box, id and class. A predicted box is drawn thin.

    Under them lie the lines and zones of `counts`, each with its totals.
    """
    canvas = bgr_copy(frame)
    _draw_counts(canvas, counts)
    for track in tracks:
        if track.placed:
            seen = track.state == "tracked"
            text = " ".join(filter(None, (track.id, track.label, "" if seen else str(track.state))))
            draw_box(canvas, track.box, track_colour(track.number), text, track.angle, bold=seen)
    return canvas


def bgr_copy(frame: Frame) -> Frame:
    canvas: Any = (
        frame.copy() if frame.shape[2:] == (3,) else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR)
    )
    return canvas


def draw_box(
    canvas: Frame, box: Box, colour: Colour, text: str = "", angle: float = 0.0, bold: bool = True
) -> None:
    """Draw a box, turned about its centre, in lines and letters that suit the canvas's size."""
    unit = _unit(canvas)
    thin = round(unit)
    x, y, w, h = box
    if angle:
        corners = cv2.boxPoints((box.centre, (w, h), math.degrees(angle))).tolist()
    else:
        corners = [(x, y), (x + w, y), (x + w, y + h), (x, y + h)]
    points = [(_pixel(across), _pixel(down)) for across, down in corners]
    style = cv2.LINE_AA if angle else cv2.LINE_8
    cv2.polylines(
        canvas, [np.array(points, np.int32)], True, colour, 2 * thin if bold else thin, style
    )
    if text:
        tag = _tag(text[:_LONGEST_TEXT], colour, unit)
        left, top = map(min, zip(*points))
        _paste(canvas, tag, left, top - len(tag) - thin + 1)


def _draw_counts(canvas: Frame, counts: Iterable[Count]) -> None:
    height, width = canvas.shape[:2]
    unit, tags = _unit(canvas), []
    for count in counts:
        colour = _LINE_COLOUR if len(count.corners) == 2 else _ZONE_COLOUR
        points = [(_pixel(x * width), _pixel(y * height)) for x, y in count.corners]
        outline = np.array(points, np.int32)
        cv2.polylines(canvas, [outline], len(points) > 2, colour, 2 * round(unit), cv2.LINE_AA)
        tag = _tag(str(count._replace(name=count.name[:_LONGEST_TEXT])), colour, unit)
        tags.append((tag, *max(points, key=lambda point: (point[1], -point[0]))))
    taken: list[Box] = []
    for tag, left, top in tags:  # each at its shape's lowest corner, or above another's tag
        rows, columns = tag.shape[:2]
        place = Box(min(left, width - columns), min(top, height - rows), columns, rows)
        while any(place.overlap(other) for other in taken):
            place = place.shifted(0, -rows - 1)
        taken.append(place)
        _paste(canvas, tag, round(place.x), round(place.y))


def _unit(canvas: Frame) -> float:
    return max(min(canvas.shape[:2]) / 540, 0.8)


def _paste(canvas: Frame, tag: Frame, left: int, top: int) -> None:
    left, top = max(min(left, canvas.shape[1] - tag.shape[1]), 0), max(top, 0)
    place = canvas[top : top + len(tag), left : left + tag.shape[1]]
    place[:] = tag[: place.shape[0], : place.shape[1]]


def _pixel(coordinate: float) -> int:
    return round(min(_FARTHEST, max(-_FARTHEST, coordinate - 0.5)))


@lru_cache(maxsize=512)
def _tag(text: str, colour: Colour, unit: float) -> Frame:
    """Black text on a track's colour. It is the same in every frame, and letters are slow."""
    thin = round(unit)
    (across, up), down = cv2.getTextSize(text, _FONT, 0.5 * unit, thin)
    tag = np.full((up + down + 1, across + 2 * thin + 1, 3), colour, np.uint8)
    cv2.putText(tag, text, (thin, up + down // 2), _FONT, 0.5 * unit, (0, 0, 0), thin, cv2.LINE_AA)
    return tag
