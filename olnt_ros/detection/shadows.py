"""Cast shadows and patches of light: the background, scaled, with nothing new drawn on it."""

import math

import numpy as np
from numpy import float32

from olnt_ros.detection.background import TOLERANCE, Background, residuals
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import Integers, Row, Table, connected_regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

# Kinds of pixel.
_UNCHANGED = 0
_SOLID = 1  # too dark, or of another hue
_RIM = 2  # the background's hue, but on a new edge
_FLAT = 3  # the background's hue, and no new edge
SHADOW = 4

_FAINT = 0.8  # the share of the light that is left
_DEPTHS = 16
_MEMORY = 60.0  # s
_MIN_PAIRS = 30  # of pixels, to judge texture by

# Sums over a patch: of its brightness, of the steps between pixels two apart, and of its border.
_SUMS = "seen", "known", "pairs", "seen_steps", "known_steps", "both", "border", "soft", "solid"
_PATCH = np.dtype([(name, float) for name in (*_SUMS, "reach")])


class Shadows:
    """Judges each connected patch of flat pixels as a whole.

    A grey object is a patch too. A shadow is one that shows the ground's texture, or fades out
    softly, or is as deep as the shadows that showed their texture have been in this scene.
    """

    def __init__(self, background: Background, p: Parameters) -> None:
        self._background, self._p = background, p
        self._depths = np.zeros((2, _DEPTHS), np.float32)  # proven shadows, all patches

    def find(self, image: Frame, change: Frame, peak: Frame, noise: float, dt: float) -> Frame:
        """`SHADOW` where the change is one of light. `peak` is the greatest change nearby."""
        expected, contrast, p = self._background.expected, self._background.contrast, self._p.record
        kinds = np.zeros(change.shape, np.uint8)
        _classify(image, expected, change, peak, float32(contrast), float32(noise), p, kinds)
        runs, shapes = connected_regions(kinds, _FLAT)
        patches = np.zeros(len(shapes), _PATCH)
        _measure(image[1], expected[1], kinds, runs, patches)
        _judge(patches, contrast, noise, math.exp(-dt / _MEMORY), p, self._depths)
        _mark(runs, patches, kinds)
        return kinds


@kernel
def _classify(
    image: Frame,
    expected: Frame,
    change: Frame,
    peak: Frame,
    contrast: float32,
    noise: float32,
    p: Parameters,
    kinds: Frame,
) -> None:
    height, width = kinds.shape
    darkest, grain = p.darkest_shadow, noise * noise
    tint_floor, tint_share = contrast * p.shadow_tint, contrast * p.shadow_tint_share
    edge_floor, edge_share = contrast**0.5 * p.shadow_edge, contrast**0.5 * p.shadow_edge_share
    edge_floor, edge_share = float32(edge_floor), float32(edge_share)
    seen, known = image[1], expected[1]
    row = np.zeros(width, np.uint8)
    for y in range(height):
        most = np.uint8(0)
        for x in range(width):
            most = max(most, change[y, x])
        if most < TOLERANCE:
            continue
        up, down = np.uint32(max(y - 1, 0)), np.uint32(min(y + 1, height - 1))
        for left in range(width - 2):
            x, right = left + 1, left + 2
            light, blue, red = residuals(image, expected, y, x)
            grey = float32(known[y, x])
            total = float32(expected[0, y, x]) + grey + float32(expected[2, y, x])
            ratio = float32(1) + float32(3) * light / (float32(3) + total)
            # The sky lights a shadow that the sun does not, so it may be a little bluer.
            sky = max(float32(0.5) * (blue - red), float32(0))
            sky = min(sky, float32(0.06) * grey * max(float32(1) - ratio, float32(0)))
            tint = (blue - sky) * (blue - sky) + (red + sky) * (red + sky)
            allowed = tint_floor + tint_share * float32(seen[y, x])
            solid = tint > allowed * allowed + float32(30) * grain
            solid |= ratio < darkest

            across = float32(seen[y, right]) - float32(seen[y, left])
            across -= ratio * (float32(known[y, right]) - float32(known[y, left]))
            along = float32(seen[down, x]) - float32(seen[up, x])
            along -= ratio * (float32(known[down, x]) - float32(known[up, x]))
            # Even a small step is an edge if it is most of the change nearby.
            depth = abs(light) * float32(peak[y, x]) / (float32(change[y, x]) + float32(0.5))
            step = min(
                edge_floor + edge_share * grey, float32(3) * contrast + float32(0.55) * depth
            )
            flat = across * across + along * along < step * step + float32(12) * grain
            kind = _SOLID if solid else _RIM + flat
            row[x] = kind if change[y, x] >= TOLERANCE else _UNCHANGED
        row[0], row[width - 1] = row[1], row[width - 2]
        for x in range(width):
            kinds[y, x] = row[x]


@kernel
def _measure(seen: Frame, known: Frame, kinds: Frame, runs: Integers, patches: Table) -> None:
    height, width = kinds.shape
    for i in range(len(runs)):
        y, start, end, patch = runs[i, 0], runs[i, 1], runs[i, 2], patches[runs[i, 3]]
        for x in range(start, end):
            patch.seen += seen[y, x]
            patch.known += known[y, x]
            if x + 2 < end:
                _add_pair(seen[y, x], seen[y, x + 2], known[y, x], known[y, x + 2], patch)
            if y + 2 < height and kinds[y + 1, x] == _FLAT and kinds[y + 2, x] == _FLAT:
                _add_pair(seen[y, x], seen[y + 2, x], known[y, x], known[y + 2, x], patch)
            _add_border(kinds[max(y - 1, 0), x], patch)
            _add_border(kinds[min(y + 1, height - 1), x], patch)
        _add_border(kinds[y, max(start - 1, 0)], patch)
        _add_border(kinds[y, min(end, width - 1)], patch)


@kernel
def _add_pair(seen: int, seen_next: int, known: int, known_next: int, patch: Row) -> None:
    a, b = np.float64(seen_next) - seen, np.float64(known_next) - known
    patch.seen_steps += a * a
    patch.known_steps += b * b
    patch.both += a * b
    patch.pairs += 1


@kernel
def _add_border(kind: int, patch: Row) -> None:
    if kind != _FLAT:
        patch.border += 1
        patch.soft += kind == _UNCHANGED
        patch.solid += kind == _SOLID


@kernel
def _judge(
    patches: Table, contrast: float, noise: float, fading: float, p: Parameters, depths: Floats
) -> None:
    """Sets how far each patch reaches into its rim as a shadow; -1 if it is none."""
    for depth in range(_DEPTHS):
        depths[0, depth] *= fading
        depths[1, depth] *= fading
    for patch in patches:
        pairs, ratio = patch.pairs, (patch.seen + 1) / (patch.known + 1)
        seen_steps, known_steps = patch.seen_steps + 1, patch.known_steps + 1
        slope = patch.both / known_steps / ratio
        wide = pairs > _MIN_PAIRS
        # Noise hides a faint texture; a strong one that shows only in part does so by chance.
        convincing = p.shadow_correlation + 0.025 * np.sqrt(seen_steps / (pairs + 1))
        convincing = max(min(convincing, 0.7), 6 / np.sqrt(pairs + 1))
        correlation = patch.both / np.sqrt(seen_steps * known_steps)
        textured = wide and slope > 0.5 and correlation > convincing
        # The fainter a patch, the less of its border need be soft.
        darkening = (1 - ratio) / contrast  # as it would be without fog
        soft = patch.soft > patch.border * min(p.shadow_softness, 1.75 * abs(darkening))
        # A dim object has soft edges too, but hides whatever texture the ground has.
        plain = np.sqrt(known_steps / (pairs + 1)) < contrast + 0.6 * noise
        soft &= darkening < 1 - _FAINT or slope > 0.55 or plain
        usual = False
        if (
            ratio > 1
        ):  # A warm animal is soft too, so a patch of light must show the ground plainly.
            shows = correlation > min(0.6 + (ratio - 1) / 2, 0.9)
            textured, soft = textured and shows, soft and shows and not wide
        elif wide:
            depth = min(int(ratio * _DEPTHS), _DEPTHS - 1)
            depths[0, depth] += pairs * textured
            depths[1, depth] += pairs
            usual = slope > 0 and depths[0, depth] > p.usual_shadow * depths[1, depth] + 1000
        patch.reach = 2 * wide if textured or soft or usual else -1


@kernel
def _mark(runs: Integers, patches: Table, kinds: Frame) -> None:
    for i in range(len(runs)):
        y, start, end, reach = runs[i, 0], runs[i, 1], runs[i, 2], int(patches[runs[i, 3]].reach)
        if reach < 0:
            continue
        for v in range(max(y - reach, 0), min(y + reach + 1, len(kinds))):
            row = kinds[v, max(start - reach, 0) : end + reach]
            for x in range(len(row)):
                row[x] = SHADOW if row[x] == _RIM else row[x]
        for x in range(start, end):
            kinds[y, x] = SHADOW
