"""The background model: the reference image of the empty scene, and each pixel's noise.

Images in this package are planar, with blue, green and red planes of the working size. The loops
over whole images keep to float32 and int32, without branches, so that they vectorise.
"""

import numpy as np
from numpy import float32, int32

from olnt_ros.clock import blend_rate
from olnt_ros.detection.lighting import FIELD_ROWS, SATURATED, Lighting
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import Flags, Integers
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

TOLERANCE = 16
"""The value of `change` for a pixel that differs by just as much as it may."""

# Values of the update mask, which says what is learned from each pixel.
LEARN = 0  # its colour and its noise
KEEP = 1  # nothing
RESTLESS = 2  # its noise, and its colour slowly
SLOW = 3  # its colour, slowly
ABSORB = 4  # its colour, at once

_MIN_CONTRAST = 0.5
_CONTRAST_MEMORY = 20.0  # s
_HURRY = 8
_TURNS = 5  # rows learn in turn, which is as good at these time constants


class Background:
    def __init__(self, image: Frame, p: Parameters) -> None:
        self.colour = image.astype(np.float32)
        self.variance = np.zeros((2, *image.shape[1:]), np.float32)  # of brightness and of colour
        self.expected = image.copy()  # `colour` in the latest frame's light
        self.contrast = 1.0  # less in fog or gloom, where objects differ less too
        self.age = 0.0
        self._p = p
        self._objects_contrast = 0.0
        self._frames = 0
        self._light: Lighting | None = None
        self._stale = np.ones(image.shape[1], bool)  # the rows of `expected` to compute again

    def compare(self, image: Frame, light: Lighting) -> Frame:
        """Each pixel's change, where `TOLERANCE` is the most that background shows."""
        if light is not self._light:
            self._light, self._stale[:] = light, True
            self._spread = _spread(self.expected[1]) / self._p.full_contrast
        lit = light.gain, light.field, light.offset
        _expect(image, self.colour, *lit, self._stale, self.expected)
        self.contrast = min(max(self._spread, self._objects_contrast, _MIN_CONTRAST), 1.0)
        change = np.empty(image.shape[1:], np.uint8)
        _compare(
            image, self.expected, self.variance, self.contrast, light.noise, self._p.record, change
        )
        return change

    def learn(
        self, image: Frame, light: Lighting, updates: Frame, dt: float, *, hurry: bool = False
    ) -> None:
        """Running means, as far as the update mask allows. `hurry` speeds up that of the colour."""
        p = self._p
        self.age += dt
        self._frames += 1
        turns = _TURNS if self.age > 1 else 1
        rows = self._frames % turns, turns
        # A young model learns faster, but not so fast that slow objects smear into it.
        rate = blend_rate(turns * dt, min(p.noise_memory, self.age + 1))
        _learn_noise(image, self.expected, updates, *rows, float32(rate), self.variance)
        rate = blend_rate(turns * dt, min(p.colour_memory, self.age + 1) / (_HURRY if hurry else 1))
        rates = float32(rate), float32(p.slow_learning * rate)
        lit = light.gain, light.field, light.offset
        _learn_colour(image, *lit, updates, *rows, *rates, self.colour)
        self._stale[rows[0] :: turns] = True

    def learn_contrast(self, strength: float, dt: float) -> None:
        """Objects that stand out this well show that the ground is merely plain, not in fog."""
        remembered = self._objects_contrast * (1 - blend_rate(dt, _CONTRAST_MEMORY))
        self._objects_contrast = max(remembered, self.contrast * strength / self._p.usual_strength)

    def replace(self, pixels: Integers, image: Frame, light: Lighting) -> None:
        """Take the pixels with these flat indices from an image."""
        _replace(pixels, image, light.gain, light.field, light.offset, self.colour)
        self._stale[pixels // image.shape[2]] = True


@kernel
def _replace(
    pixels: Integers,
    image: Frame,
    gain: Floats,
    field: Floats,
    offset: float32,
    colour: Floats,
) -> None:
    for pixel in pixels:
        y, x = divmod(pixel, image.shape[2])
        for c in range(3):
            colour[c, y, x] = (image[c, y, x] - offset) / (gain[c] * field[y // FIELD_ROWS, x])


@kernel
def residuals(image: Frame, expected: Frame, y: int, x: int) -> tuple[float32, float32, float32]:
    """The difference in brightness, and those in blue and red that it does not explain."""
    b, g, r = float32(image[0, y, x]), float32(image[1, y, x]), float32(image[2, y, x])
    eb, eg, er = float32(expected[0, y, x]), float32(expected[1, y, x]), float32(expected[2, y, x])
    seen, known = (b + g + r) * float32(1 / 3), (eb + eg + er) * float32(1 / 3)
    ratio = min((seen + float32(8)) / (known + float32(8)), float32(1.5))
    return seen - known, (b - g) - ratio * (eb - eg), (r - g) - ratio * (er - eg)


@kernel
def _spread(plane: Frame) -> int:
    """The grey levels that a sparse grid spans, without its darkest and brightest 2%."""
    counts, total = np.zeros(256, np.int64), 0
    for y in range(0, plane.shape[0], 16):
        for x in range(0, plane.shape[1], 16):
            counts[plane[y, x]] += 1
            total += 1
    below = levels = 0
    for count in counts:
        below += int(count)
        levels += total // 50 < below < total - total // 50
    return levels


@kernel
def _expect(
    image: Frame,
    colour: Floats,
    gain: Floats,
    field: Floats,
    offset: float32,
    stale: Flags,
    expected: Frame,
) -> None:
    """A clipped pixel may really be any brighter: it follows the frame, so its row stays stale."""
    for y in range(image.shape[1]):
        if not stale[y]:
            continue
        clipped = int32(0)
        for c in range(3):
            seen, known, local = image[c, y], colour[c, y], field[y // FIELD_ROWS]
            row, factor = expected[c, y], gain[c]
            for x in range(len(row)):
                value = int32(factor * local[x] * known[x] + offset + float32(0.5))
                least = int32(int32(seen[x]) * int32(known[x] >= float32(SATURATED)))
                row[x] = min(max(value, least), int32(255))
                clipped = int32(clipped | least)
        stale[y] = clipped > 0


@kernel
def _compare(
    image: Frame,
    expected: Frame,
    variance: Floats,
    contrast: float,
    noise: float,
    p: Parameters,
    change: Frame,
) -> None:
    height, width = change.shape
    floor = float32(contrast**2 + (p.frame_deviations * noise / p.brightness_floor) ** 2)
    light_floor, colour_floor = floor * p.brightness_floor**2, floor * p.colour_floor**2
    own, edge_share = p.pixel_deviations**2, p.edge_share**2
    share, edges = float32(p.brightness_share * contrast), np.zeros(width, np.float32)
    for y in range(height):
        above, below = expected[1, max(y - 1, 0)], expected[1, min(y + 1, height - 1)]
        row = expected[1, y]
        for x in range(width - 2):
            across = float32(row[x + 2]) - float32(row[x])
            down = float32(below[x + 1]) - float32(above[x + 1])
            edges[x + 1] = edge_share * (across * across + down * down)
        for x in range(width):
            light, blue, red = residuals(image, expected, y, x)
            bright = share * float32(row[x])
            shared = bright * bright + edges[x]
            light_slack = light_floor + shared + own * variance[0, y, x]
            colour_slack = colour_floor + float32(0.25) * shared + own * variance[1, y, x]
            score = light * light / light_slack + (blue * blue + red * red) / colour_slack
            change[y, x] = int32(min(float32(TOLERANCE) * np.sqrt(score), float32(255)))


@kernel
def _learn_noise(
    image: Frame,
    expected: Frame,
    updates: Frame,
    first: int,
    step: int,
    rate: float32,
    variance: Floats,
) -> None:
    for y in range(first, updates.shape[0], step):
        for x in range(updates.shape[1]):
            light, blue, red = residuals(image, expected, y, x)
            noisy = (updates[y, x] == LEARN) | (updates[y, x] == RESTLESS)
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
    updates: Frame,
    first: int,
    step: int,
    rate: float32,
    slow_rate: float32,
    colour: Floats,
) -> None:
    for c in range(3):
        factor = gain[c]
        for y in range(first, updates.shape[0], step):
            seen, known, local = image[c, y], colour[c, y], field[y // FIELD_ROWS]
            update = updates[y]
            for x in range(len(known)):
                weight = rate if update[x] == LEARN else slow_rate
                weight = float32(0) if update[x] == KEEP else weight
                error = (float32(seen[x]) - offset) / (factor * local[x]) - known[x] + float32(1e-6)
                # A clipped pixel says only that the scene is at least this bright.
                error = max(error, float32(0)) if seen[x] >= 254 else error
                known[x] += weight * error
