"""Tracks drawn over a frame."""

from __future__ import annotations

import colorsys
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame

if TYPE_CHECKING:
    from olnt_ros.scene import Track

Colour = tuple[int, int, int]

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN_TURN = (math.sqrt(5) - 1) / 2  # keeps the hues of successive tracks far apart
_LONGEST_TEXT = 40


def track_colour(number: int) -> Colour:
    """A bright BGR colour that stays with a track."""
    red, green, blue = colorsys.hsv_to_rgb(number * _GOLDEN_TURN % 1, 0.7, 255)
    return round(blue), round(green), round(red)


def annotate(frame: Frame, tracks: Iterable[Track]) -> Frame:
    """A BGR copy with each placed track's box, id and class. A predicted box is drawn thin."""
    canvas = bgr_copy(frame)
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
    height, width = canvas.shape[:2]
    unit = max(min(width, height) / 540, 0.8)
    thin = round(unit)
    corners = cv2.boxPoints((box.centre, (box.w, box.h), math.degrees(angle))) - 0.5
    points = np.rint(corners.clip(-30_000, 30_000)).astype(np.int32)
    style = cv2.LINE_AA if angle else cv2.LINE_8
    cv2.polylines(canvas, [points], True, colour, 2 * thin if bold else thin, style)
    if not text:
        return
    text = text[:_LONGEST_TEXT]
    (across, up), down = cv2.getTextSize(text, _FONT, 0.5 * unit, thin)
    left, top = map(int, points.min(axis=0))
    left = min(max(left, 0), width - across - 2 * thin)
    top = max(top - up - down - thin, 0)
    cv2.rectangle(canvas, (left, top), (left + across + 2 * thin, top + up + down), colour, -1)
    origin = left + thin, top + up + down // 2
    cv2.putText(canvas, text, origin, _FONT, 0.5 * unit, (0, 0, 0), thin, cv2.LINE_AA)
