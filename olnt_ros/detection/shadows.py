"""Cast shadows and patches of light: the background, scaled, with nothing new drawn on it."""

import math

import numpy as np

from olnt_ros.detection.reference import TOLERANCE, residuals
from olnt_ros.detection.regions import NEIGHBOURS, Flags, Integers, connected_regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

# Kinds of pixel.
_UNCHANGED = 0
_SOLID = 1  # too dark, or of another hue
_RIM = 2  # the background's hue, but on a new edge
_FLAT = 3  # the background's hue, and no new edge

_DARKEST = 0.3  # share of the light that is left in the deepest shadow
_AROUND = (*NEIGHBOURS, (-1, -1), (-1, 1), (1, -1), (1, 1))
_BRIGHTER = 1.25
_DEPTHS = 16
_MEMORY_SECONDS = 60.0
_MIN_PAIRS = 30  # of pixels, to judge texture by


class Shadows:
    """Judges each connected patch of flat pixels as a whole.

    A grey object is a patch too. A shadow is one that shows the ground's texture, or fades out
    softly, or is as deep as the shadows that showed their texture have been in this scene.
    """

    def __init__(self) -> None:
        self._depths = np.zeros((2, _DEPTHS), np.float32)  # proven shadows, all patches

    def find(self, image: Frame, expected: Frame, change: Frame, dt: float) -> Frame:
        """255 where the change is only one of light."""
        kinds, shadow = np.zeros((2, *change.shape), np.uint8)
        _classify(image, expected, np.flatnonzero(change >= TOLERANCE), kinds)
        patches = connected_regions(kinds == _FLAT)
        facts = np.empty((6, len(patches.bounds)), np.float32)
        _measure(image[1], expected[1], kinds, patches.pixels, patches.starts, facts)
        pairs, ratio, correlation, slope, softness, roughness = facts
        wide = pairs > _MIN_PAIRS
        # Noise hides a faint texture; a strong one that shows only in part does so by chance.
        convincing = np.maximum(np.minimum(0.3 + 0.025 * roughness, 0.7), 6 / np.sqrt(pairs + 1))
        convincing[ratio > _BRIGHTER] = 0.9  # patches of light are rarer than bright objects
        textured = wide & (slope > 0.5) & (correlation > convincing)
        # The fainter a patch, the less of its border need be soft.
        soft = (ratio < _BRIGHTER) & (softness > np.minimum(0.35, 1.75 * np.abs(1 - ratio)))
        usual = self._usual(ratio, pairs * (wide & (ratio < 1)), textured, dt) & (slope > 0)
        _mark(kinds, patches.pixels, patches.starts, textured | soft | usual, wide, shadow)
        return shadow

    def _usual(self, ratio: Floats, weight: Floats, textured: Flags, dt: float) -> Flags:
        depth = np.minimum(ratio * _DEPTHS, _DEPTHS - 1).astype(np.int64)
        self._depths *= math.exp(-dt / _MEMORY_SECONDS)
        self._depths[0] += np.bincount(depth, weight * textured, _DEPTHS)
        self._depths[1] += np.bincount(depth, weight, _DEPTHS)
        return (self._depths[0] > 0.3 * self._depths[1] + 1000)[depth] & (weight > 0)


@kernel
def _classify(image: Frame, expected: Frame, changed: Integers, kinds: Frame) -> None:
    height, width = kinds.shape
    seen, known = image[1], expected[1]
    for index in changed:
        y = index // width
        x = index - y * width
        light, blue, red = residuals(image, expected, y, x)
        ratio = 1 + 3 * light / (3.0 + expected[0, y, x] + expected[1, y, x] + expected[2, y, x])
        # The sky lights a shadow that the sun does not, so it may be a little bluer.
        sky = min(max(np.float64(blue - red) / 2, 0.0), 0.06 * known[y, x] * max(1 - ratio, 0.0))
        tint = (blue - sky) * (blue - sky) + (red + sky) * (red + sky)
        if ratio < _DARKEST or tint > (6 + 0.06 * seen[y, x]) ** 2:
            kinds[y, x] = _SOLID
            continue
        x0, x1, y0, y1 = max(x - 1, 0), min(x + 1, width - 1), max(y - 1, 0), min(y + 1, height - 1)
        across = (seen[y, x1] - ratio * known[y, x1]) - (seen[y, x0] - ratio * known[y, x0])
        down = (seen[y1, x] - ratio * known[y1, x]) - (seen[y0, x] - ratio * known[y0, x])
        flat = across * across + down * down < (4 + 0.12 * known[y, x]) ** 2
        kinds[y, x] = _FLAT if flat else _RIM


@kernel
def _measure(
    seen: Frame, known: Frame, kinds: Frame, pixels: Integers, starts: Integers, facts: Floats
) -> None:
    """Compare the steps between a patch's pixels, two apart, with those of the background."""
    height, width = kinds.shape
    for patch in range(len(starts) - 1):
        light = before = seen_steps = known_steps = 1.0
        both = pairs = border = soft = 0.0
        for i in range(starts[patch], starts[patch + 1]):
            y, x = pixels[i, 0], pixels[i, 1]
            light += seen[y, x]
            before += known[y, x]
            for down, across in NEIGHBOURS:
                v, u = y + down, x + across
                if not (0 <= v < height and 0 <= u < width):
                    continue
                if kinds[v, u] != _FLAT:
                    border += 1
                    soft += kinds[v, u] == _UNCHANGED
                    continue
                v, u = v + down, u + across
                if down + across > 0 and v < height and u < width and kinds[v, u] == _FLAT:
                    a = np.float64(seen[v, u]) - seen[y, x]
                    b = np.float64(known[v, u]) - known[y, x]
                    seen_steps += a * a
                    known_steps += b * b
                    both += a * b
                    pairs += 1
        facts[0, patch] = pairs
        facts[1, patch] = light / before
        facts[2, patch] = both / np.sqrt(seen_steps * known_steps)
        facts[3, patch] = both / known_steps * before / light
        facts[4, patch] = soft / (border + 1e-3)
        facts[5, patch] = np.sqrt(seen_steps / (pairs + 1))


@kernel
def _mark(
    kinds: Frame, pixels: Integers, starts: Integers, chosen: Flags, wide: Flags, shadow: Frame
) -> None:
    """The chosen patches, and the rim of those that are wide."""
    height, width = kinds.shape
    for patch in range(len(chosen)):
        if not chosen[patch]:
            continue
        for i in range(starts[patch], starts[patch + 1]):
            y, x = pixels[i, 0], pixels[i, 1]
            shadow[y, x] = 255
            for down, across in _AROUND:
                for step in range(1, 3 if wide[patch] else 1):
                    v, u = y + step * down, x + step * across
                    if not (0 <= v < height and 0 <= u < width and kinds[v, u] == _RIM):
                        break
                    shadow[v, u] = 255
