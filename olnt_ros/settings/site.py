"""Settings that give a fixed camera's tracks a meaning: its floor, its lines and its zones."""

import math
import re
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings, setting

Point = tuple[float, float]
Corners = tuple[Point, ...]

_MOST = 100  # floor points, lines, zones, and corners of a zone
_FARTHEST = 1e8  # metres; map coordinates fit
_SHARES = "shares of the image's width and height, from 0 to 1"


@dataclass(frozen=True)
class SiteSettings(Settings):
    floor_points: str = setting(
        "",
        "Four or more image points, from 0,0 (top left) to 1,1, each with its place on the floor "
        "in metres: 'x,y=X,Y; ...'.",
    )
    floor_frame: str = setting("floor", "The frame of the metres in `floor_points`.")
    anchor: str = setting(
        "bottom",
        "Where an object stands: on its box's bottom edge or, seen from above, at its centre.",
        choices=("bottom", "centre"),
    )
    lines: str = setting("", "Lines to count across: 'name: x,y x,y; ...', from 0,0 to 1,1.")
    zones: str = setting("", "Zones to time visits in: 'name: x,y x,y x,y; ...', from 0,0 to 1,1.")
    max_hidden: float = setting(
        10.0,
        "A track that is hidden for longer ends its visits, and crosses no line meanwhile.",
        unit="s",
        limits=(0, 600),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_floor_points(self.floor_points)
        for name in parse_lines(self.lines).keys() & parse_zones(self.zones).keys():
            raise InputError(f"{name!r} is both a line and a zone: give each its own name")
        if not self.floor_frame:
            raise InputError("floor_frame is empty: give a frame's name, such as 'floor'")


@dataclass(frozen=True)
class MergingSettings(Settings):
    max_delay: float = setting(
        1.0,
        "A camera whose newest tracks are older than this is left out until it catches up.",
        unit="s",
        limits=(0.05, 60),
    )
    forget_after: float = setting(
        5.0, "How long an object that no camera sees can get its id back.", unit="s", limits=(0, 60)
    )


class FloorPoint(NamedTuple):
    image: Point  # shares of the width and height
    floor: Point  # metres

    def __str__(self) -> str:
        return "{:g},{:g}={:.10g},{:.10g}".format(*self.image, *self.floor)


def parse_floor_points(text: str) -> list[FloorPoint]:
    points = []
    for entry in _entries("floor_points", text):
        image, floor = (_points(side) for side in entry.partition("=")[::2])
        if len(image) != 1 or len(floor) != 1 or not max(map(abs, floor[0])) < _FARTHEST:
            raise InputError(
                f"floor_points has {entry!r}: give an image point and its place in metres, "
                "such as '0.1,0.9=0,2.5', with ';' between points"
            )
        _check_shares("floor_points", entry, image)
        points.append(FloorPoint(image[0], floor[0]))
    points = list(dict.fromkeys(points))
    if 0 < len(points) < 4:
        raise InputError(f"floor_points has only {len(points)} different points: give four or more")
    return points


def parse_lines(text: str) -> dict[str, Corners]:
    lines = _shapes("lines", text, "door: 0.5,0 0.5,1")
    for name, ends in lines.items():
        if len(ends) != 2 or math.dist(*ends) < 1e-6:
            raise InputError(f"the line {name!r} needs two different ends, such as '0.5,0 0.5,1'")
    return lines


def parse_zones(text: str) -> dict[str, Corners]:
    zones = _shapes("zones", text, "till: 0,0 0.4,0 0.4,0.5")
    for name, corners in zones.items():
        if len(corners) > _MOST:
            raise InputError(f"the zone {name!r} has {len(corners)} corners: give {_MOST} at most")
        if any(_cross(*one, *other) for one, other in combinations(sides(corners), 2)):
            raise InputError(f"the zone {name!r} crosses itself: give its corners in their order")
        if area(corners) < 1e-9:
            raise InputError(f"the zone {name!r} has no area: give three or more corners around it")
    return zones


def sides(corners: Corners) -> list[tuple[Point, Point]]:
    return list(zip(corners, (*corners[1:], corners[0])))


def area(corners: Corners) -> float:
    return abs(sum(_turn(corners[0], *side) for side in sides(corners))) / 2


def _turn(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _cross(a: Point, b: Point, c: Point, d: Point) -> bool:
    return _turn(a, b, c) * _turn(a, b, d) < 0 and _turn(c, d, a) * _turn(c, d, b) < 0


def _shapes(kind: str, text: str, example: str) -> dict[str, Corners]:
    shapes: dict[str, Corners] = {}
    for entry in _entries(kind, text):
        name, _, rest = (part.strip() for part in entry.partition(":"))
        corners = _points(rest)
        if not name or not name.isprintable() or not corners:
            raise InputError(
                f"{kind} has {entry!r}: give a name and its points, such as {example!r}, "
                f"with ';' between {kind}"
            )
        if name in shapes:
            raise InputError(f"{kind} has {name!r} twice: give each its own name")
        _check_shares(kind, entry, corners)
        shapes[name] = corners
    return shapes


def _entries(kind: str, text: str) -> list[str]:
    """A line break parts entries too, as in a YAML block."""
    entries = [entry.strip() for entry in re.split(r";|\n(?=[^\n;:=]*[:=])", text) if entry.strip()]
    if len(entries) > _MOST:
        raise InputError(f"{kind} has {len(entries)} entries: give {_MOST} at most")
    return entries


def _points(text: str) -> Corners:
    """Nothing unless the text is pairs of numbers."""
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,()\[\]]+", text.replace("−", "-"))]
    except ValueError:
        return ()
    usable = len(numbers) % 2 == 0 and all(map(math.isfinite, numbers))
    return tuple(zip(numbers[::2], numbers[1::2])) if usable else ()


def _check_shares(kind: str, entry: str, points: Corners) -> None:
    if not all(0 <= share <= 1 for point in points for share in point):
        raise InputError(f"{kind} has {entry!r}: give image points as {_SHARES}")
