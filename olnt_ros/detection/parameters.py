"""The detector's tuned numbers.

Times are seconds, colours are grey levels, and sizes are shares of the image's diagonal.
A strength is a difference from the background divided by that pixel's tolerance.
"""

from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Parameters:
    # What makes up a pixel's tolerance, added in squares.
    brightness_floor: float = 7.0  # in a scene of full contrast
    colour_floor: float = 10.5
    frame_deviations: float = 1.5  # of the whole frame's noise
    pixel_deviations: float = 3.0  # of the pixel's own
    brightness_share: float = 0.075
    edge_share: float = 0.1  # of the step across the pixel
    full_contrast: float = 130.0  # between the darkest and brightest parts of a scene
    usual_strength: float = 5.5  # of objects in such a scene

    # Learning the background.
    colour_memory: float = 3.0
    noise_memory: float = 5.0
    slow_learning: float = 0.15  # a factor on the rate, in shadows and restless places

    # The camera.
    min_agreement: float = 0.3  # the share of the background's edges that a frame must show
    min_displacement: float = 0.008  # of a camera that has been moved
    longest_swing: float = 0.7  # for which a shaking camera goes one way
    widest_swing: float = 0.12
    plain_ground: float = 4.0  # the median difference between far pixels of a plain belt
    item_contrast: float = 6.0  # of the items on a textured belt, against that difference

    # Shadows.
    darkest_shadow: float = 0.34  # the share of the light that is left
    shadow_tint: float = 8.0
    shadow_tint_share: float = 0.06  # of the pixel's brightness
    shadow_edge: float = 4.0
    shadow_edge_share: float = 0.11
    shadow_correlation: float = 0.35  # with the background's texture
    shadow_softness: float = 0.32  # the share of a soft shadow's border that fades out
    usual_shadow: float = 0.3  # the share of the patches of one depth that showed texture

    # Shapes.
    halo: float = 6.5  # a change this many times stronger nearby makes a pixel its blur
    majority: float = 1.2  # the mean strength that a pixel's neighbourhood needs
    dent: float = 0.09  # of a shape's size: gaps this narrow are closed,
    hole: float = 0.5  # or this narrow if they are enclosed
    changed_gap: float = 3.0  # how much wider a gap may be if it has all but changed
    camouflage: float = 0.3  # the least strength of a gap between a shape and its fragment
    neck: float = 0.38  # of a shape's greatest thickness,
    body: float = 0.7  # between two parts that are this thick

    # Blobs.
    still_time: float = 0.15  # in one colour, after which a pixel is still
    idle_time: float = 5.0  # after which a still blob that never travelled is background
    restless_time: float = 1.0  # after which change that gets nowhere is learned as noise
    travel: float = 0.3  # of a blob's longer side
    object_outline: float = 0.55  # the share of an object's outline that is in the frame
    clear_outline: float = 0.65  # with this share, a blob hardly holds a ghost
    ghost_outline: float = 0.45
    small_size: float = 0.015
    faint_strength: float = 1.5  # the least for a blob that has travelled
    small_strength: float = 3.0  # and for a small one that has not,
    large_strength: float = 2.0  # or a large one
    fragment: float = 0.25  # of a blob's area: a smaller neighbour is a part of it,
    largest_fragment: float = 0.025  # unless it is above this size and a third of that share
    fragment_reach: float = 0.15  # of the blob's size

    # Ghosts. Evidence is a natural logarithm of odds.
    established_time: float = 4.0  # for which a background pixel has been seen
    longest_seen: float = 20.0  # beyond this, having been seen longer counts for no more
    ghost_evidence: float = 1.8
    ghost_colour_weight: float = 0.5
    ghost_time_weight: float = 1.0
    ghost_edge_weight: float = 4.0  # how much longer a still edge counts as having been still
    min_ghost_colour: float = -0.3

    # Inpainting.
    inpainting_change: float = 40.0
    inpainting_outline: float = 0.7  # the share of an object's outline that must have changed
    inpainting_budget: float = 3.0  # image areas searched in a second

    # Clutter: the ribs of a belt, and snow, rain or insects.
    rib_slenderness: float = 25.0  # the least length of a rib, in widths
    rib_length: float = 2.0  # of all together, in the image's shorter sides
    particle_count: float = 1.5  # in an average frame
    particle_size: float = 0.03  # the greatest thickness
    particle_speed: float = 3.0  # the least, in lengths a second

    @cached_property
    def record(self) -> Any:
        """The same values in a form that a kernel takes."""
        return np.array(astuple(self), [(field.name, np.float32) for field in fields(self)])[()]
