"""What has been picked on a frame, and the options that say the same."""

import re
import shlex
from typing import NamedTuple

from olnt_ros.boxes import Box, checked_box
from olnt_ros.errors import InputError
from olnt_ros.settings.site import (
    Corners,
    SiteSettings,
    parse_floor_points,
    parse_lines,
    parse_zones,
)

BOX, LINE, ZONE, FLOOR = "box", "lines", "zones", "floor_points"  # the last three are settings


class Shape(NamedTuple):
    kind: str
    points: Corners  # shares of the image; of a box, two opposite corners
    text: str = ""  # a name, or a floor point's metres

    def __str__(self) -> str:
        points = " ".join(f"{round(x, 4):g},{round(y, 4):g}" for x, y in self.points)
        return f"{points}={self.text}" if self.kind == FLOOR else f"{self.text}: {points}"


class PickedShapes:
    """Starts with the lines, zones and floor points that the settings already have."""

    def __init__(self, settings: SiteSettings) -> None:
        self.shapes = [
            *(Shape(LINE, ends, name) for name, ends in parse_lines(settings.lines).items()),
            *(Shape(ZONE, points, name) for name, points in parse_zones(settings.zones).items()),
            *(
                Shape(FLOOR, (point.image,), "{:.10g},{:.10g}".format(*point.floor))
                for point in parse_floor_points(settings.floor_points)
            ),
        ]
        self._given = self._settings(self.shapes)

    def add(self, shape: Shape, size: tuple[int, int]) -> None:
        """Refuses what the command would. `size` is the frame's."""
        if shape.kind == BOX:
            checked_box(_box(shape, size), *size)
        elif shape.kind == FLOOR:
            metres = re.fullmatch(r"(-?\d*\.?\d+)[, ]+(-?\d*\.?\d+)", shape.text)
            if not metres:
                raise InputError("give X,Y in metres, such as 0,2.5")
            shape = shape._replace(text=",".join(metres.groups()))
        elif not shape.text or set(shape.text) & set(":;="):
            raise InputError("give a name without : ; or =")
        else:
            SiteSettings().changed(self._settings([*self.shapes, shape]) | {FLOOR: ""})
        self.shapes.append(shape)

    def free_name(self, kind: str) -> str:
        taken = {shape.text for shape in self.shapes}
        names = (f"{kind.removesuffix('s')}{number}" for number in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def boxes(self, size: tuple[int, int]) -> list[Box]:
        return [_box(shape, size) for shape in self.shapes if shape.kind == BOX]

    def changed_settings(self) -> dict[str, str]:
        now = self._settings(self.shapes)
        return {name: text for name, text in now.items() if text != self._given[name]}

    def options(self, size: tuple[int, int]) -> str:
        words = [("--box", "{:g},{:g},{:g},{:g}".format(*box)) for box in self.boxes(size)]
        words += [("--set", f"{name}={text}") for name, text in self.changed_settings().items()]
        return shlex.join(word for pair in words for word in pair)

    @staticmethod
    def _settings(shapes: list[Shape]) -> dict[str, str]:
        kinds = LINE, ZONE, FLOOR
        return {kind: "; ".join(str(s) for s in shapes if s.kind == kind) for kind in kinds}


def _box(shape: Shape, size: tuple[int, int]) -> Box:
    (left, right), (top, bottom) = (
        sorted(round(share * side) for share in shares)
        for shares, side in zip(zip(*shape.points), size)
    )
    return Box(left, top, right - left, bottom - top)
