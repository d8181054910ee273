"""Which column of a file of boxes is which, by the names in its header."""

import re
from collections.abc import Sequence

from olnt_ros.errors import InputError

_ALIASES = {
    "frame": "frame frameid frameno framenumber frameindex frameidx",
    "id": "id track trackid object objectid targetid identity",
    "x": "x left bbleft bboxleft bboxx xmin x1",
    "y": "y top bbtop bboxtop bboxy ymin y1",
    "w": "w width bbwidth bboxwidth bboxw",
    "h": "h height bbheight bboxheight bboxh",
    "score": "score conf confidence flag",
    "class": "class classid category label",
}
_CORNERS_AND_CENTRES = {"x2", "xmax", "right", "cx", "xcenter", "centerx", "xcentre", "centrex"}


def column_order(header: Sequence[str]) -> list[int | None] | None:
    """Where MOTChallenge's columns stand, or x, y, w and h alone. None to take them as they come.

    A column that the file lacks is None too.
    """
    names = [re.sub(r"\(.*\)|[^a-z0-9]", "", name.lower()) for name in header]
    if "x4" in names:  # VOT's polygons
        return None
    if unusable := _CORNERS_AND_CENTRES.intersection(names):
        raise InputError(
            f"column {min(unusable)} is not supported: give left, top, width and height"
        )
    found = {}
    for column, aliases in _ALIASES.items():
        # MOTChallenge's own header ends in x, y, z, for the place in the world.
        present = [names.index(alias) for alias in aliases.split() if alias in names]
        if present:
            found[column] = min(present, key=lambda index: (len(names[index]) == 1, index))
    if not found.keys() >= set("xywh"):
        return None
    if "frame" not in found:
        if "id" in found or len(names) >= 6:
            raise InputError("the header names no frame: add that column")
        return [found[column] for column in "xywh"]
    order = [found.get(column) for column in _ALIASES]
    in_place = all(place in (None, index) for index, place in enumerate(order))
    return None if in_place else order
