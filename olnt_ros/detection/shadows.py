"""Cast shadows and patches of light: the background, scaled, with nothing new drawn on it."""

import math

import numpy as np

from olnt_ros.detection.reference import Reference, residuals
from olnt_ros.detection.regions import NEIGHBOURS, Integers, connected_regions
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
_FAINT = 0.8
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

    def find(
        self, image: Frame, reference: Reference, changed: Integers, noise: float, dt: float
    ) -> Frame:
        """255 where the change is only one of light."""
        expected = reference.expected
        kinds, shadow = np.zeros((2, *image.shape[1:]), np.uint8)
        _classify(image, expected, changed, reference.contrast, noise, kinds)
        patches = connected_regions(kinds == _FLAT)
        facts = np.empty((len(patches.bounds), 7), np.float32)
        _measure(image[1], expected[1], kinds, patches.pixels, patches.starts, facts)
        self._depths *= math.exp(-dt / _MEMORY_SECONDS)
        reaches = np.empty(len(facts), np.int64)
        _judge(facts, reference.contrast, noise, self._depths, reaches)
        _mark(kinds, patches.pixels, patches.starts, reaches, shadow)
        return shadow


@kernel
def _classify(
    image: Frame, expected: Frame, changed: Integers, contrast: float, noise: float, kinds: Frame
) -> None:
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
        if (
            ratio < _DARKEST
            or tint > (contrast * (6 + 0.06 * seen[y, x])) ** 2 + 30 * noise * noise
        ):
            kinds[y, x] = _SOLID
            continue
        x0, x1, y0, y1 = max(x - 1, 0), min(x + 1, width - 1), max(y - 1, 0), min(y + 1, height - 1)
        across = (seen[y, x1] - ratio * known[y, x1]) - (seen[y, x0] - ratio * known[y, x0])
        down = (seen[y1, x] - ratio * known[y1, x]) - (seen[y0, x] - ratio * known[y0, x])
        step = np.sqrt(max(across * across + down * down - 12 * noise * noise, 0.0))
        kinds[y, x] = _RIM
        if step < np.sqrt(contrast) * (4 + 0.12 * known[y, x]):
            # Even a small step is an edge if it is most of the change nearby.
            depth = np.float64(np.abs(light))
            for rise, run in NEIGHBOURS:
                v, u = min(max(y + 3 * rise, 0), height - 1), min(max(x + 3 * run, 0), width - 1)
                depth = max(depth, np.abs(np.float64(seen[v, u]) - known[v, u]))
            if step < 3 * contrast + 0.55 * depth:
                kinds[y, x] = _FLAT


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
        facts[patch, 0] = pairs
        facts[patch, 1] = light / before
        facts[patch, 2] = both / np.sqrt(seen_steps * known_steps)
        facts[patch, 3] = both / known_steps * before / light
        facts[patch, 4] = soft / (border + 1e-3)
        facts[patch, 5] = np.sqrt(seen_steps / (pairs + 1))
        facts[patch, 6] = np.sqrt(known_steps / (pairs + 1))


@kernel
def _judge(facts: Floats, contrast: float, noise: float, depths: Floats, reaches: Integers) -> None:
    """How far each patch reaches into its rim as a shadow; -1 if it is none."""
    for patch in range(len(facts)):
        pairs, ratio, correlation, slope, softness, roughness, ground = facts[patch]
        wide = pairs > _MIN_PAIRS
        # Noise hides a faint texture; a strong one that shows only in part does so by chance.
        convincing = max(min(0.3 + 0.025 * roughness, 0.7), 6 / np.sqrt(pairs + 1.0))
        if ratio > _BRIGHTER:  # patches of light are rarer than bright objects
            convincing = 0.9
        textured = wide and slope > 0.5 and correlation > convincing
        # The fainter a patch, the less of its border need be soft.
        clear = 1 + (ratio - 1) / contrast  # the ratio without fog
        soft = clear < _BRIGHTER and softness > min(0.35, 1.75 * abs(1 - clear))
        # A dim object has soft edges too, but hides whatever texture the ground has.
        soft &= clear > _FAINT or slope > 0.55 or ground < contrast + 0.6 * noise
        usual = False
        if wide and ratio < 1:
            depth = int(ratio * _DEPTHS)
            depths[0, depth] += pairs * textured
            depths[1, depth] += pairs
            usual = slope > 0 and depths[0, depth] > 0.3 * depths[1, depth] + 1000
        reaches[patch] = 2 * wide if textured or soft or usual else -1


@kernel
def _mark(
    kinds: Frame, pixels: Integers, starts: Integers, reaches: Integers, shadow: Frame
) -> None:
    height, width = kinds.shape
    for patch in range(len(reaches)):
        if reaches[patch] < 0:
            continue
        for i in range(starts[patch], starts[patch + 1]):
            y, x = pixels[i, 0], pixels[i, 1]
            shadow[y, x] = 255
            for down, across in _AROUND:
                for step in range(1, reaches[patch] + 1):
                    v, u = y + step * down, x + step * across
                    if not (0 <= v < height and 0 <= u < width and kinds[v, u] == _RIM):
                        break
                    shadow[v, u] = 255
