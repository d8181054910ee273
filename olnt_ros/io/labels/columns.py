"""Which column of a file of boxes is which, by the names in its header."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from olnt_ros.errors import InputError

_ALIASES = {
    "frame": "frame frameid frameno framenumber framenum frameindex frameidx",
    "id": "id track trackid trackerid object objectid targetid identity",
    "x": "x left bbleft bboxleft bboxx xmin x1 xtl",
    "y": "y top bbtop bboxtop bboxy ymin y1 ytl",
    "w": "w width bbwidth bboxwidth bboxw",
    "h": "h height bbheight bboxheight bboxh",
    "right": "x2 xmax right xbr",
    "bottom": "y2 ymax bottom ybr",
    "cx": "cx xc xcenter centerx xcentre centrex",
    "cy": "cy yc ycenter centery ycentre centrey",
    "score": "score conf confidence flag",
    "class": "class classid cls category label classname name",
}
SIZES, CORNERS, CENTRES = (
    ("x", "y", "w", "h"),
    ("x", "y", "right", "bottom"),
    ("cx", "cy", "w", "h"),
)


class Columns(NamedTuple):
    box: tuple[str, ...] | None = None  # SIZES, CORNERS or CENTRES; None if the header does not say
    # Where MOTChallenge's columns stand, or the box's alone, with None for one that is missing.
    order: list[int | None] | None = None  # None takes the columns as they come


def named_columns(header: Sequence[str]) -> Columns:
    names = [re.sub(r"\(.*\)|[^a-z0-9]", "", name.lower()) for name in header]
    if "x4" in names:  # VOT's polygons
        return Columns()
    found = {}
    for column, aliases in _ALIASES.items():
        # MOTChallenge's own header ends in x, y, z, for the place in the world.
        present = [names.index(alias) for alias in aliases.split() if alias in names]
        if present:
            found[column] = min(present, key=lambda index: (len(names[index]) == 1, index))
    # Beside two corners, a width and a height are often the image's.
    box = next((box for box in (CORNERS, SIZES, CENTRES) if found.keys() >= set(box)), None)
    if box is None:
        if partial := found.keys() & {"right", "bottom", "cx", "cy"}:
            raise InputError(
                f"column {header[found[min(partial)]]} is only part of a box: "
                "name x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h"
            )
        return Columns()
    if "frame" not in found:
        if "id" in found or len(names) >= 6:
            raise InputError("the header names no frame: add that column")
        return Columns(box, [found[column] for column in box])
    order = [found.get(column) for column in ("frame", "id", *box, "score", "class")]
    in_place = all(place in (None, index) for index, place in enumerate(order))
    return Columns(box, None if in_place else order)
