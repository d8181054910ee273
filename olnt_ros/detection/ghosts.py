"""Ghosts: where the background shows an object that was there when it was learned, and has left.

A ghost that still touches its object is one blob with it. The ground that has been uncovered is
still, has the colours of its surroundings, and has its outline in the background, not in the frame.
"""

import numpy as np

from olnt_ros.detection.background import ABSORB, RESTLESS, Background
from olnt_ros.detection.blobs import PixelHistory, outline_steps
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import AREA, Integers, Row, Table, connected_regions
from olnt_ros.frames import Floats, Frame
from olnt_ros.jit import kernel

_HUES, _LEVELS = 5, 18
_BINS = _HUES * _HUES * _LEVELS
_MOST_EVIDENCE = 3.0  # from one pixel's colours
_MOST_DOUBT = 1.1  # from how long the old colour was seen
_EDGE = 20  # grey levels
_LIKELY = 1.8  # the evidence from colour that it takes to overrule a trusted background
_UNCOVERING = 1.0  # s
_STEP_NOISE = 60  # grey levels, summed over a short outline


def absorb_uncovered(
    image: Frame,
    background: Background,
    history: PixelHistory,
    runs: Integers,
    blobs: Table,
    p: Parameters,
    updates: Frame,
) -> list[int]:
    """Mark uncovered ground in the update mask. Returns the blobs that plainly had some."""
    mask, pixels = history.covered, history.pixels
    suspects, colours = _surrounding_colours(image, mask, blobs, p.record)
    if not len(colours):
        return []
    candidates, evidence = np.zeros(mask.shape, np.uint8), np.empty(mask.shape, np.float32)
    pictures = image, background.expected, history.painted_over
    maps = candidates, evidence
    _weigh(*pictures, pixels, runs, blobs, suspects, colours, background.age, p.record, *maps)
    patches = connected_regions(candidates)
    steps = outline_steps(image, background.expected, mask, patches.runs, len(patches.shapes))
    plain = _absorb(*patches, steps, evidence, runs, pixels, mask, p.record, blobs, updates)
    return np.flatnonzero(plain >= np.maximum(0.02 * blobs["area"], 6)).tolist()


@kernel
def _colour_bin(image: Frame, y: int, x: int) -> int:
    b, g, r = np.int64(image[0, y, x]), np.int64(image[1, y, x]), np.int64(image[2, y, x])
    blue = min(max(int(b - g) + 50, 0), 20 * _HUES - 1) // 20
    red = min(max(int(r - g) + 50, 0), 20 * _HUES - 1) // 20
    return (blue * _HUES + red) * _LEVELS + int(b + g + r) // 48 + 1


@kernel
def _is_free(blob: Row) -> bool:
    """Whether established background under it may be wrong: not so if it merely came here."""
    return not blob.travelled or blob.uncovering > 0


@kernel
def _surrounding_colours(
    image: Frame, mask: Frame, blobs: Table, p: Parameters
) -> tuple[Integers, Floats]:
    """A histogram around each blob that may hold a ghost, and each blob's row in those, or -1."""
    suspects, count = np.zeros(len(blobs), np.int64), 0
    for k in range(len(blobs)):
        blob = blobs[k]
        still = (blob.still if _is_free(blob) else blob.doubtful) * blob.area
        suspect = (
            still >= 3
            and blob.strength > p.faint_strength
            and blob.update not in (ABSORB, RESTLESS)
        )
        suspects[k] = count if suspect else -1
        count += suspect
    colours, (height, width) = np.zeros((count, _BINS), np.float32), mask.shape
    for k in range(len(blobs)):
        if suspects[k] < 0:
            continue
        box, counts = blobs[k].box, colours[suspects[k]]
        reach = int(max(box[2] - box[0], box[3] - box[1])) // 2 + 4
        step, total = max(reach // 6, 1), 1.0
        for y in range(max(int(box[1]) - reach, 0), min(int(box[3]) + reach, height), step):
            for x in range(max(int(box[0]) - reach, 0), min(int(box[2]) + reach, width), step):
                if not mask[y, x]:
                    colour = _colour_bin(image, y, x)
                    counts[colour - 1] += 0.3
                    counts[colour] += 1
                    counts[colour + 1] += 0.3
                    total += 1.6
        for colour in range(_BINS):
            counts[colour] += 0.001 * total
    return suspects, colours


@kernel
def _weigh(
    image: Frame,
    expected: Frame,
    painted_over: Frame,
    pixels: Table,
    runs: Integers,
    blobs: Table,
    suspects: Integers,
    colours: Floats,
    age: float,
    p: Parameters,
    candidates: Frame,
    evidence: Floats,
) -> None:
    """For each still pixel: is its new colour more usual nearby, and has it outlasted the old?"""
    green, (height, width) = image[1], candidates.shape
    for i in range(len(runs)):
        y, k = runs[i, 0], runs[i, 3]
        if suspects[k] < 0:
            continue
        counts, free = colours[suspects[k]], _is_free(blobs[k])
        clean = blobs[k].outline > p.clear_outline or blobs[k].inpainted > 0.1
        for x in range(runs[i, 1], runs[i, 2]):
            pixel = pixels[y, x]
            seen_for = age - pixel.hidden_for
            if pixel.still_for < p.still_time or (seen_for > p.established_time and not free):
                continue
            old = (
                _colour_bin(painted_over, y, x) if pixel.inpainted else _colour_bin(expected, y, x)
            )
            odds = np.log(counts[_colour_bin(image, y, x)] / counts[old])  # OLNT Eq. 1
            trusted = clean or pixel.inpainted or seen_for > p.established_time
            if odds > (_LIKELY if trusted else p.min_ghost_colour):
                # The inside of a plain object stays one colour as it moves; an edge does not.
                across = np.int64(green[y, min(x + 1, width - 1)]) - green[y, max(x - 1, 0)]
                down = np.int64(green[min(y + 1, height - 1), x]) - green[max(y - 1, 0), x]
                held = pixel.still_for * (
                    1 + p.ghost_edge_weight * min((abs(across) + abs(down)) / _EDGE, 1.0)
                )
                outlasted = np.log(held / min(max(seen_for, 0.1), p.longest_seen))
                candidates[y, x] = 255
                evidence[y, x] = p.ghost_colour_weight * min(odds, _MOST_EVIDENCE)
                evidence[y, x] += p.ghost_time_weight * max(outlasted, -_MOST_DOUBT)


@kernel
def _absorb(
    patches: Integers,
    shapes: Integers,
    steps: Integers,
    evidence: Floats,
    runs: Integers,
    pixels: Table,
    mask: Frame,
    p: Parameters,
    blobs: Table,
    updates: Frame,
) -> Integers:
    """Judge each patch of candidates as a whole. Returns the area absorbed from each blob."""
    totals, areas = np.zeros(len(shapes)), np.zeros(len(blobs), np.int64)
    for i in range(len(patches)):
        for x in range(patches[i, 1], patches[i, 2]):
            totals[patches[i, 3]] += evidence[patches[i, 0], x]
    for k in range(len(shapes)):
        outline = np.log((steps[k, 1] + _STEP_NOISE) / (steps[k, 0] + _STEP_NOISE))
        totals[k] = totals[k] / shapes[k, AREA] + outline
    j = 0
    for i in range(len(patches)):
        y, start, end = patches[i, 0], patches[i, 1], patches[i, 2]
        while runs[j, 0] < y or runs[j, 2] < end:  # to the blob's run that holds this one
            j += 1
        if totals[patches[i, 3]] > p.ghost_evidence:
            _absorb_with_rim(pixels, mask, y, start, end, p, updates)
            areas[runs[j, 3]] += end - start
    for k in range(len(blobs)):
        if areas[k] > 0.05 * blobs[k].area and _is_free(blobs[k]):
            blobs[k].uncovering = _UNCOVERING
    return areas


@kernel
def _absorb_with_rim(
    pixels: Table, mask: Frame, y: int, start: int, end: int, p: Parameters, updates: Frame
) -> None:
    """A ghost's blurred rim has colours of its own, and would stay as an outline."""
    height, width = mask.shape
    for v in range(max(y - 1, 0), min(y + 2, height)):
        for u in range(max(start - 1, 0), min(end + 1, width)):
            if not mask[v, u] or (
                pixels[v, u].still_for >= p.still_time and not pixels[v, u].inpainted
            ):
                updates[v, u] = ABSORB
