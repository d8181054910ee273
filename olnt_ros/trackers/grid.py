"""Boxes on a square grid of cells that covers a region of the frame."""

from olnt_ros.boxes import Box


def in_cells(box: Box, region: Box, cells: int) -> Box:
    sx, sy = cells / region.w, cells / region.h
    return Box((box.x - region.x) * sx, (box.y - region.y) * sy, box.w * sx, box.h * sy)


def covered_cells(box: Box, region: Box, cells: int) -> tuple[slice, slice]:
    """The rows and columns whose centres lie in `box`."""
    x, y, w, h = in_cells(box, region, cells)
    left, top, right, bottom = round(x), round(y), round(x + w), round(y + h)
    return slice(max(top, 0), max(bottom, 0)), slice(max(left, 0), max(right, 0))
