"""Thin things that move all over the view and are no objects.

They are the ribs of a belt, or particles before the lens: snow, rain and insects. Either is taken
out of the mask only while there is much of it, so that a lone pole or ball is still found.
"""

import math

import cv2
import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.detection.blobs import gap
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import (
    AREA,
    PERIMETER,
    Integers,
    Regions,
    Row,
    Table,
    connected_regions,
    paint,
)
from olnt_ros.detection.shadows import SHADOW
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_MEMORY = 2.0  # s
_YOUNG = 0.5  # s
_JUMP = 0.6  # of its length, from one frame to the next


class Clutter:
    def __init__(self, p: Parameters) -> None:
        self._p = p
        self._age = 0.0
        # In an average frame:
        self._rib_length = self._rib_area = 0.0
        self._count = self._widths = 0.0  # of the particles
        self.ribs = False
        self.particle_width = 0.0  # 0 while there are none

    def remove(
        self, mask: Frame, shadows: Frame, image: Frame, expected: Frame, dt: float
    ) -> Regions:
        """Move ribs, and particles that touch something larger, from the mask to the shadows."""
        regions, side = connected_regions(mask), min(mask.shape)
        self._age += dt
        rate, (length, area) = self._rate(dt), _lines(regions.shapes, side, self._p.record)
        self._rib_length += rate * (length - self._rib_length)
        self._rib_area += rate * (area - self._rib_area)
        self.ribs = self._rib_length > self._p.rib_length * side
        if self.ribs:
            width = max(self._rib_area / self._rib_length, area / max(length, side))
            thin = _thin_parts(mask, width)
        elif self.particle_width:
            width, large = self.particle_width, np.zeros_like(mask)
            paint(regions.runs, regions.shapes[:, AREA] > (5 * width) ** 2, large)
            thin = _thin_parts(large, width) * (image[1] > expected[1])
        else:
            return regions
        mask -= thin
        shadows[thin > 0] = SHADOW
        return connected_regions(mask)

    def count_particles(self, blobs: Table, diagonal: float, dt: float) -> None:
        count, widths = _particles(blobs, diagonal, dt, self._p.record)
        # At a low frame rate everything jumps from frame to frame, as particles do.
        rate, weight = self._rate(dt), min(0.1 / dt, 1.0)
        self._count += rate * (weight * count - self._count)
        self._widths += rate * (weight * widths - self._widths)
        many = self._count > self._p.particle_count
        self.particle_width = self._widths / self._count if many else 0.0

    def _rate(self, dt: float) -> float:
        """A plain mean at first, then a running one."""
        return max(blend_rate(dt, _MEMORY), dt / self._age)


def _thin_parts(mask: Frame, width: float) -> Frame:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * math.ceil(0.6 * width) + 1,) * 2)
    thin: Frame = np.asarray(cv2.morphologyEx(mask, cv2.MORPH_TOPHAT, disc, borderValue=(0,)))
    return thin


@kernel
def _lines(shapes: Integers, side: int, p: Parameters) -> tuple[float, float]:
    """The total length and area of the regions that are long and thin."""
    lengths = areas = 0.0
    for i in range(len(shapes)):
        span = max(shapes[i, 2] - shapes[i, 0], shapes[i, 3] - shapes[i, 1])
        length = shapes[i, PERIMETER] / 2
        if span > max(side / 2, p.rib_slenderness * shapes[i, AREA] / length):
            lengths, areas = lengths + length, areas + shapes[i, AREA]
    return lengths, areas


@kernel
def _width(blob: Row) -> float:
    return blob.area / max(blob.box[2] - blob.box[0], blob.box[3] - blob.box[1])


@kernel
def _particles(blobs: Table, diagonal: float, dt: float, p: Parameters) -> tuple[int, float]:
    """Their number and total width. So near the lens, they are bright and fast for their size."""
    count, widths = 0, 0.0
    for blob in blobs:
        size = _width(blob) / diagonal
        fast = blob.age <= dt or blob.speed * dt > _JUMP
        fast |= size < p.particle_size / 2 and blob.speed > 2 * p.particle_speed
        if fast and size < p.particle_size and blob.brighter > 0.5 and blob.strength > 3:
            alone = not _is_limb(blob, blobs)
            count, widths = count + alone, widths + alone * _width(blob)
    return count, widths


@kernel
def _is_limb(blob: Row, blobs: Table) -> bool:
    """Whether it is close to a far larger blob."""
    for other in blobs:
        if other.area > 8 * blob.area and gap(blob, other) < np.sqrt(other.area):
            return True
    return False


@kernel
def may_be_particle(blob: Row, usual_width: float, diagonal: float, p: Parameters) -> bool:
    """Among particles, a small blob must prove that it is slower, and darker or wider."""
    bright, width = blob.brighter > 0.5, _width(blob)
    limit = p.particle_size if bright else p.particle_size / 2
    fleeting = blob.age < _YOUNG or blob.speed > p.particle_speed
    return width < limit * diagonal and (fleeting or (bright and width < 2.5 * usual_width))
