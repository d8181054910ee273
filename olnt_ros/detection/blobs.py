"""What each foreground pixel has done so far, summed up for each blob."""

from typing import Any

import numpy as np

from olnt_ros.detection.background import TOLERANCE, Background
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import AREA, Integers, Regions, Row, Table
from olnt_ros.detection.shadows import SHADOW
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

PIXEL = np.dtype(
    [
        ("colour", np.uint8, 3),  # as it was when it last changed
        ("inpainted", np.uint8),  # the background here is a guess
        ("still_for", np.float32),  # seconds in that colour
        ("covered_for", np.float32),  # seconds in the foreground
        ("covered_at", np.float32),  # the background's age when it last was
        ("returns", np.float32),  # to the foreground, each soon after the last
        ("hidden_for", np.float32),  # seconds of the background's age in which it did not show
    ]
)

BLOB = np.dtype(
    [
        ("box", float, 4),  # left, top, right, bottom
        ("area", float),
        # Means over its pixels.
        ("strength", float),  # change, in tolerances
        ("covered_for", float),
        # Shares of its pixels.
        ("still", float),
        ("idle", float),  # still for `idle_time`
        ("doubtful", float),  # still, over background that is not yet established
        ("recurring", float),  # have returned to the foreground twice or more
        ("brighter", float),
        ("inpainted", float),
        ("ignored", float),
        ("noisy", float),  # near restless background or a shadow
        ("outline", float),  # of the edges around it, the share in the frame, not the background
        # Its trail: what it inherits from the blob that it continues.
        ("origin", float, 4),  # the box from which travel is measured
        ("extent", float, 4),  # the box of all that it has covered
        ("age", float),
        ("confined_for", float),  # seconds since it last covered new ground
        ("usual_outline", float),
        ("speed", float),  # lengths a second
        ("uncovering", float),  # seconds for which it may yet be leaving a ghost
        ("travelled", bool),
        ("admitted", bool),  # it has been outside the ignored regions
        # Its classification.
        ("whole", np.int64),  # the blob of which it is a fragment, or its own index
        ("update", np.uint8),  # its value in the update mask
        ("margin", float),  # its strength over what it needs to be reported; 0 if it cannot be
    ],
    align=True,
)

_NOISY = 12.0  # grey levels
_NEAR = 3  # pixels


class PixelHistory:
    def __init__(self, background: Background, empty: bool, p: Parameters) -> None:
        """`empty`: the background is known to show no object."""
        self._background, self._p = background, p
        self.covered = np.zeros(background.colour.shape[1:], np.uint8)  # the last frame's mask
        self.pixels = np.zeros(self.covered.shape, PIXEL)
        self.pixels["covered_at"] = -np.inf
        self.pixels["hidden_for"] = -np.inf if empty else 0
        self.painted_over = background.expected.copy()  # what inpainted pixels showed before

    def measure(
        self,
        image: Frame,
        change: Frame,
        shadows: Frame,
        mask: Frame,
        regions: Regions,
        ignored: Frame,
        dt: float,
    ) -> Table:
        """A `BLOB` for each region of the mask, without its trail and classification."""
        background, runs, p = self._background, regions.runs, self._p.record
        blobs = np.zeros(len(regions.shapes), BLOB)
        seen = image, background.expected
        _time(*seen, change, self.covered, *regions, background.age, dt, p, self.pixels, blobs)
        _surroundings(shadows, background.variance[0], ignored, runs, blobs)
        _outline(*seen, mask, runs, blobs)
        self.covered = mask
        return blobs

    def inpainted(self, body: Integers, picture: Frame) -> None:
        """The object that `picture` shows at these flat indices has been painted over."""
        self.painted_over.reshape(3, -1)[:, body] = picture.reshape(3, -1)[:, body]
        self.pixels.ravel()["inpainted"][body], self.covered.ravel()[body] = 1, 255

    def absorbed(self, where: Integers) -> None:
        """The background has taken the pixels with these flat indices from the frame."""
        pixels = self.pixels.ravel()
        pixels["hidden_for"][where] = self._background.age - pixels["still_for"][where]


@kernel
def gap(first: Row, second: Row) -> float:
    """Between the boxes of two blobs; negative if they overlap."""
    across = max(first.box[0] - second.box[2], second.box[0] - first.box[2])
    down = max(first.box[1] - second.box[3], second.box[1] - first.box[3])
    return max(across, down)


@kernel
def _distance(first: Frame, y: Any, x: Any, second: Frame, v: Any, u: Any) -> int:
    """Between two pixels, summed over the channels."""
    y, x, v, u = np.uint32(y), np.uint32(x), np.uint32(v), np.uint32(u)  # no negative indices
    total = 0
    for c in range(3):
        total += int(abs(np.int64(first[c, y, x]) - second[c, v, u]))
    return total


@kernel
def _time(
    image: Frame,
    expected: Frame,
    change: Frame,
    covered: Frame,
    runs: Integers,
    shapes: Integers,
    age: float,
    dt: float,
    p: Parameters,
    pixels: Table,
    blobs: Table,
) -> None:
    for i in range(len(runs)):
        y, blob = np.uint32(runs[i, 0]), blobs[runs[i, 3]]
        strength = covered_for = still = idle = doubtful = brighter = inpainted = recurring = 0.0
        for x in range(np.uint32(runs[i, 1]), np.uint32(runs[i, 2])):
            pixel, drift = pixels[y, x], 0
            for c in range(3):
                drift += int(abs(np.int64(image[c, y, x]) - pixel.colour[c]))
            stays = covered[y, x] > 0
            same = stays & (10 * drift < 180 + _distance(image, y, x, expected, y, x))
            for c in range(3):
                pixel.colour[c] = pixel.colour[c] if same else image[c, y, x]
            pixel.still_for = (pixel.still_for + dt) * same
            pixel.covered_for = (pixel.covered_for + dt) * stays
            pixel.hidden_for += dt * (change[y, x] >= TOLERANCE)
            pixel.inpainted &= stays
            soon = age - pixel.covered_at < p.restless_time + dt
            pixel.returns, pixel.covered_at = (pixel.returns + (not stays)) * soon, age
            recurring += pixel.returns >= 2
            strength += change[y, x]
            covered_for += pixel.covered_for
            is_still = pixel.still_for >= p.still_time
            still += is_still
            doubtful += is_still & (age - pixel.hidden_for < p.established_time)
            idle += pixel.still_for >= p.idle_time
            brighter += image[1, y, x] > expected[1, y, x]
            inpainted += pixel.inpainted
        share = 1 / shapes[runs[i, 3], AREA]
        blob.strength += share * strength / TOLERANCE
        blob.covered_for += share * covered_for
        blob.still += share * still
        blob.doubtful += share * doubtful
        blob.recurring += share * recurring
        blob.idle += share * idle
        blob.brighter += share * brighter
        blob.inpainted += share * inpainted
    for k in range(len(blobs)):
        blobs[k].area = shapes[k, AREA]
        for side in range(4):
            blobs[k].box[side] = shapes[k, side]


@kernel
def _surroundings(
    shadows: Frame, variance: Floats, ignored: Frame, runs: Integers, blobs: Table
) -> None:
    """Each run is judged by a few pixels: its middle, one beyond each end, one above or below."""
    height, width = shadows.shape
    for i in range(len(runs)):
        y, start, end, blob = runs[i, 0], runs[i, 1], runs[i, 2], blobs[runs[i, 3]]
        middle, other_row = (start + end) // 2, y + (_NEAR if i % 2 else -_NEAR)
        noisy = hidden = 0
        for row, column in ((y, start - _NEAR // 2), (y, end + _NEAR // 2), (other_row, middle)):
            v, u = min(max(row, 0), height - 1), min(max(column, 0), width - 1)
            noisy += max(variance[y, middle], variance[v, u]) > _NOISY**2 or shadows[v, u] == SHADOW
        for x in range(start, end):
            hidden += ignored[y, x] > 0
        blob.noisy += noisy / 3 * (end - start) / blob.area
        blob.ignored += hidden / blob.area


@kernel
def outline_steps(
    image: Frame, expected: Frame, mask: Frame, runs: Integers, count: int
) -> Integers:
    """Each region's steps from just inside the mask to just outside: in the frame, and behind."""
    height, width = mask.shape
    steps = np.zeros((count, 2), np.int64)
    for i in range(len(runs)):
        y, start, end, k = runs[i, 0], max(runs[i, 1], 2), min(runs[i, 2], width - 2), runs[i, 3]
        if not (1 < y < height - 2 and start < end):
            continue
        for way in (-1, 1):
            x = start if way < 0 else end - 1
            if not mask[y, x + way]:
                u = x - way * (mask[y, x - way] > 0)
                steps[k, 0] += _distance(image, y, u, image, y, x + 2 * way)
                steps[k, 1] += _distance(expected, y, u, expected, y, x + 2 * way)
            for x in range(start, end):
                if not mask[y + way, x]:
                    v = y - way * (mask[y - way, x] > 0)
                    steps[k, 0] += _distance(image, v, x, image, y + 2 * way, x)
                    steps[k, 1] += _distance(expected, v, x, expected, y + 2 * way, x)
    return steps


@kernel
def _outline(image: Frame, expected: Frame, mask: Frame, runs: Integers, blobs: Table) -> None:
    steps = outline_steps(image, expected, mask, runs, len(blobs))
    for k in range(len(blobs)):
        blobs[k].outline = (steps[k, 0] + 1) / (steps[k, 0] + steps[k, 1] + 2)
