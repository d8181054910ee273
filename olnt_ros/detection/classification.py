"""Which blobs are mobile objects, and what the background may learn from the others."""

import numpy as np

from olnt_ros.detection.background import ABSORB, KEEP, LEARN, RESTLESS, SLOW
from olnt_ros.detection.blobs import gap
from olnt_ros.detection.clutter import may_be_particle
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.regions import Integers, Row, Table, fill
from olnt_ros.detection.shadows import SHADOW
from olnt_ros.frames import Frame
from olnt_ros.jit import kernel

_LARGE_SIZE = 0.1
_SPECK = 0.3  # of a blob's strength: a fainter neighbour is a codec's speck
_BRIEF = 0.25  # s
_INPAINTED_LIFE = 15.0  # s for which what was painted over may stir in its place


@kernel
def classify(
    blobs: Table, diagonal: float, absorb_after: float, particle_width: float, p: Parameters
) -> float:
    """Sets `update` and `margin`. Returns the mean strength of the objects that have travelled."""
    strength, area = 0.0, 100.0
    for blob in blobs:
        size = np.sqrt(blob.area) / diagonal
        # A stopped object has its outline in the frame; a ghost has it in the background.
        limit = p.ghost_outline if size >= p.small_size else p.object_outline
        ghost = blob.outline < limit and blob.still > 0.6
        gone = (ghost and blob.outline < p.ghost_outline) or _has_settled(blob, absorb_after, p)
        blob.update = ABSORB if gone else _update(blob, p)
        if not ghost and blob.outline > 0.33 and blob.area >= 3 and blob.admitted:
            blob.margin = blob.strength / _needed_strength(blob, size, p)
        if particle_width and may_be_particle(blob, particle_width, diagonal, p):
            blob.margin = 0
        if blob.margin > 1 and blob.travelled:
            strength, area = strength + blob.strength * blob.area, area + blob.area
    return strength / area


@kernel
def attach_fragments(blobs: Table, reach: float, diagonal: float, p: Parameters) -> None:
    """Sets `whole`. A head or a foot belongs to the nearest far larger blob within reach."""
    largest = (p.largest_fragment * diagonal) ** 2
    for i in range(len(blobs)):
        blob, nearest = blobs[i], reach
        blob.whole = i
        for j in range(len(blobs) if blob.margin > 0 and blob.strength > p.faint_strength else 0):
            other = blobs[j]
            limit = max(min(p.fragment * other.area, largest), p.fragment * other.area / 3)
            if blob.area >= limit or other.margin == 0 or blob.strength < _SPECK * other.strength:
                continue
            left_behind = blob.still > 0.9 and other.still < 0.5 and blob.outline < p.object_outline
            apart = gap(blob, other) / np.sqrt(other.area)
            if apart < nearest and not left_behind:
                nearest, blob.whole = apart, j
    for blob in blobs:
        while blobs[blob.whole].whole != blob.whole:
            blob.whole = blobs[blob.whole].whole
        whole = blobs[blob.whole]
        if whole.travelled and whole.update == KEEP and blob.outline > p.object_outline:
            blob.update = KEEP


@kernel
def _has_settled(blob: Row, absorb_after: float, p: Parameters) -> bool:
    """The paper merges still blobs into the background; one that came here is spared for long."""
    guessed = blob.inpainted > 0.5
    unproven = not blob.travelled or guessed or blob.outline < p.object_outline
    limit = min(absorb_after, _INPAINTED_LIFE) if guessed else absorb_after
    return (unproven and blob.idle > 0.8) or blob.covered_for > limit


@kernel
def _update(blob: Row, p: Parameters) -> int:
    if blob.travelled:
        return KEEP
    if blob.strength < p.large_strength or blob.area < 3:
        return LEARN
    # The paper's persistent change: leaves, water or a screen keep changing and get nowhere.
    solid = blob.usual_outline > p.object_outline and blob.still > 0.3
    confined = blob.confined_for > (p.idle_time if solid else p.restless_time)
    confined |= blob.recurring > 0.5 and blob.usual_outline < p.object_outline
    return RESTLESS if confined and blob.inpainted < 0.1 and blob.still < 0.9 else KEEP


@kernel
def _needed_strength(blob: Row, size: float, p: Parameters) -> float:
    """The larger a blob and the longer its trail, the less it needs."""
    speck = blob.noisy > 0.2 and size < p.small_size  # Leaves and shadows shed these.
    quiet = blob.noisy < 0.5 and not speck and blob.age >= _BRIEF and blob.area >= 8
    if blob.travelled and (quiet or size >= 3 * p.small_size):
        return p.faint_strength
    if size < p.small_size:
        return p.small_strength * min(3 - 2 * size / p.small_size, 2.0) * (1 + speck)
    share = min((size - p.small_size) / (_LARGE_SIZE - p.small_size), 1.0)
    return p.small_strength + share * (p.large_strength - p.small_strength)


@kernel
def update_mask(runs: Integers, blobs: Table, shadows: Frame) -> Frame:
    """Shadows, and the blur around objects, are learned slowly."""
    height, width = shadows.shape
    updates = np.zeros((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            updates[y, x] = np.uint8(SLOW) if shadows[y, x] == SHADOW else np.uint8(LEARN)
    for i in range(len(runs)):
        if blobs[runs[i, 3]].margin > 1:
            for y in range(max(runs[i, 0] - 1, 0), min(runs[i, 0] + 2, height)):
                fill(updates, y, max(runs[i, 1] - 1, 0), runs[i, 2] + 1, np.uint8(SLOW))
    for i in range(len(runs)):
        fill(updates, runs[i, 0], runs[i, 1], runs[i, 2], blobs[runs[i, 3]].update)
    return updates
