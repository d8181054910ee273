"""The reference image: what each pixel shows when nothing is there, and how much that varies.

Images in this package are planar, with blue, green and red planes of the working size. The loops
over whole images keep to float32 and int32, without branches, so that they vectorise.
"""

from typing import Any

import cv2
import numpy as np
from numpy import float32, int32

from olnt_ros.clock import blend_rate
from olnt_ros.detection.lighting import FIELD_ROWS, SATURATED, Lighting
from olnt_ros.detection.regions import Flags, Integers
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

TOLERANCE = 16
"""The value of `change` for a pixel that differs by just as much as it may."""

# Lessons: what is to be learned from a pixel.
BACKGROUND = 0  # its colour and its noise
KEEP = 1  # nothing
RESTLESS = 2  # its noise, and its colour slowly: persistent change
SHADE = 3  # its colour, slowly
ABSORB = 4  # its colour, at once

# What makes up a pixel's tolerance, added in squares.
LIGHT_FLOOR = 7.0  # grey levels, in a scene of full contrast
COLOUR_FLOOR = 9.0
FRAME_DEVIATIONS = 1.5  # of the whole frame's noise
PIXEL_DEVIATIONS = 3.0  # of the pixel's own
BRIGHTNESS_SHARE = 0.075
EDGE_SHARE = 0.15  # of the step across the pixel

_FULL_SPREAD = 130  # grey levels between the darkest and brightest parts of the scene
_MIN_CONTRAST = 0.5
_USUAL_STRENGTH = 5.5  # tolerances
_CONTRAST_SECONDS = 20.0
_COLOUR_SECONDS = 3.0
_NOISE_SECONDS = 5.0
_HEAD_START = 1.0
_SLOWLY = 0.25
_TURNS = 5  # rows learn in turn, which is as good at these time constants


class Reference:
    def __init__(self, image: Frame) -> None:
        self.colour = image.astype(np.float32)
        self.variance = np.zeros((2, *image.shape[1:]), np.float32)  # of brightness and of colour
        self.expected = image.copy()  # `colour` in the latest frame's light
        self.contrast = 1.0  # less in fog or gloom, where objects differ less too
        self.age = 0.0
        self._objects_contrast = 0.0
        self._lessons = 0

    def compare(self, image: Frame, light: Lighting, sensitivity: float) -> Frame:
        """Each pixel's change, where `TOLERANCE` is the most that background shows."""
        _expect(image, self.colour, light.gain, light.field, float32(light.offset), self.expected)
        spread = _spread(self.expected[1], np.zeros(256, np.int64))
        self.contrast = min(max(spread / _FULL_SPREAD, self._objects_contrast, _MIN_CONTRAST), 1.0)
        floor = float32(self.contrast**2 + (FRAME_DEVIATIONS * light.noise / LIGHT_FLOOR) ** 2)
        share = float32(BRIGHTNESS_SHARE * self.contrast)
        edges = np.zeros(image.shape[2], np.float32)
        change = np.empty(image.shape[1:], np.uint8)
        scale = float32(TOLERANCE * sensitivity)
        _compare(image, self.expected, self.variance, floor, share, scale, edges, change)
        return change

    def learn(self, image: Frame, light: Lighting, lessons: Frame, dt: float) -> None:
        self.age += dt
        self._lessons += 1
        turns = _TURNS if self.age > 1 else 1
        first = self._lessons % turns
        # A young reference learns faster, but not so fast that slow objects smear into it.
        noise_rate = float32(blend_rate(turns * dt, min(_NOISE_SECONDS, self.age + _HEAD_START)))
        colour_rate = float32(blend_rate(turns * dt, min(_COLOUR_SECONDS, self.age + _HEAD_START)))
        _learn_noise(image, self.expected, lessons, first, turns, noise_rate, self.variance)
        lit = light.gain, light.field, float32(light.offset)
        _learn_colour(image, *lit, lessons, first, turns, colour_rate, self.colour)

    def saw_objects(self, strength: float, dt: float) -> None:
        """Objects that stand out this well show that the ground is merely plain, not in fog."""
        remembered = self._objects_contrast * (1 - blend_rate(dt, _CONTRAST_SECONDS))
        self._objects_contrast = max(remembered, self.contrast * strength / _USUAL_STRENGTH)

    def replace(self, where: Flags, image: Frame, light: Lighting) -> None:
        """Take these pixels from an image."""
        y, x = np.divmod(np.flatnonzero(where), where.shape[1])
        gain = light.gain[:, None] * light.field[y // FIELD_ROWS, x]
        self.colour[:, y, x] = (image[:, y, x] - float32(light.offset)) / gain


def dilated(picture: Frame, radius: int) -> Frame:
    grown: Any = cv2.dilate(picture, np.ones((2 * radius + 1,) * 2, np.uint8))
    return grown


@kernel
def residuals(image: Frame, expected: Frame, y: int, x: int) -> tuple[float32, float32, float32]:
    """The difference in brightness, and those in blue and red that it does not explain."""
    b, g, r = float32(image[0, y, x]), float32(image[1, y, x]), float32(image[2, y, x])
    eb, eg, er = float32(expected[0, y, x]), float32(expected[1, y, x]), float32(expected[2, y, x])
    seen, known = (b + g + r) * float32(1 / 3), (eb + eg + er) * float32(1 / 3)
    ratio = min((seen + float32(8)) / (known + float32(8)), float32(1.5))
    return seen - known, (b - g) - ratio * (eb - eg), (r - g) - ratio * (er - eg)


@kernel
def _spread(plane: Frame, counts: Integers) -> int:
    """The grey levels that a sparse grid spans, without its darkest and brightest 2%."""
    total = 0
    for y in range(0, plane.shape[0], 16):
        for x in range(0, plane.shape[1], 16):
            counts[plane[y, x]] += 1
            total += 1
    below = levels = 0
    for count in counts:
        below += count
        levels += total // 50 < below < total - total // 50
    return levels


@kernel
def _expect(
    image: Frame, colour: Floats, gain: Floats, field: Floats, offset: float32, expected: Frame
) -> None:
    for c in range(3):
        factor = gain[c]
        for y in range(image.shape[1]):
            seen, known, local = image[c, y], colour[c, y], field[y // FIELD_ROWS]
            row = expected[c, y]
            for x in range(len(row)):
                value = int32(factor * local[x] * known[x] + offset + float32(0.5))
                # A clipped reference pixel may really be any brighter.
                least = int32(int32(seen[x]) * int32(known[x] >= float32(SATURATED)))
                row[x] = min(max(value, least), int32(255))


@kernel
def _compare(
    image: Frame,
    expected: Frame,
    variance: Floats,
    floor: float32,
    share: float32,
    scale: float32,
    edges: Floats,
    change: Frame,
) -> None:
    height, width = change.shape
    light_floor, colour_floor = floor * float32(LIGHT_FLOOR**2), floor * float32(COLOUR_FLOOR**2)
    own = float32(PIXEL_DEVIATIONS**2)
    for y in range(height):
        above, below = expected[1, max(y - 1, 0)], expected[1, min(y + 1, height - 1)]
        row = expected[1, y]
        for x in range(width - 2):
            across = float32(row[x + 2]) - float32(row[x])
            down = float32(below[x + 1]) - float32(above[x + 1])
            edges[x + 1] = float32(EDGE_SHARE**2) * (across * across + down * down)
        for x in range(width):
            light, blue, red = residuals(image, expected, y, x)
            bright = share * float32(row[x])
            shared = bright * bright + edges[x]
            light_slack = light_floor + shared + own * variance[0, y, x]
            colour_slack = colour_floor + float32(0.25) * shared + own * variance[1, y, x]
            score = light * light / light_slack + (blue * blue + red * red) / colour_slack
            change[y, x] = int32(min(scale * np.sqrt(score), float32(255)))


@kernel
def _learn_noise(
    image: Frame,
    expected: Frame,
    lessons: Frame,
    first: int,
    step: int,
    rate: float32,
    variance: Floats,
) -> None:
    for y in range(first, lessons.shape[0], step):
        for x in range(lessons.shape[1]):
            light, blue, red = residuals(image, expected, y, x)
            noisy = (lessons[y, x] == BACKGROUND) | (lessons[y, x] == RESTLESS)
            weight = rate if noisy else float32(0)
            # Bounded above against outliers, and below against slow denormal numbers.
            a, b = variance[0, y, x], variance[1, y, x]
            new_a = min(light * light + float32(0.01), float32(9) * a + float32(200))
            new_b = min(blue * blue + red * red + float32(0.01), float32(9) * b + float32(200))
            variance[0, y, x] = a + weight * (new_a - a)
            variance[1, y, x] = b + weight * (new_b - b)


@kernel
def _learn_colour(
    image: Frame,
    gain: Floats,
    field: Floats,
    offset: float32,
    lessons: Frame,
    first: int,
    step: int,
    rate: float32,
    colour: Floats,
) -> None:
    for c in range(3):
        factor = gain[c]
        for y in range(first, lessons.shape[0], step):
            seen, known, local = image[c, y], colour[c, y], field[y // FIELD_ROWS]
            lesson = lessons[y]
            for x in range(len(known)):
                weight = rate if lesson[x] == BACKGROUND else float32(_SLOWLY) * rate
                weight = float32(0) if lesson[x] == KEEP else weight
                error = (float32(seen[x]) - offset) / (factor * local[x]) - known[x] + float32(1e-6)
                # A clipped pixel says only that the scene is at least this bright.
                error = max(error, float32(0)) if seen[x] >= 254 else error
                known[x] += weight * error
