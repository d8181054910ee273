"""From the estimate to what a caller sees."""

import math
from collections.abc import Iterable

import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame
from olnt_ros.maps import PlacedMap
from olnt_ros.scene.estimator import Estimator
from olnt_ros.scene.history import Moment
from olnt_ros.scene.profile import Profile
from olnt_ros.scene.tables import VX, VY, Stage
from olnt_ros.scene.track import Track
from olnt_ros.trackers import State

FADING = 0.5  # s: the time constant of a hidden object's confidence
_STATES = {Stage.TRACKED: State.TRACKED, Stage.OCCLUDED: State.OCCLUDED, Stage.LOST: State.LOST}
_COLUMNS = (
    "box",
    "stage",
    "existence",
    "quality",
    "age",
    "unseen",
    "placed",
    "tracker_only",
)


def tracks_of(objects: Estimator, now: Moment | None) -> dict[Profile, Track]:
    """A tentative object has the number 0."""
    states, tracks = objects.states, {}
    velocities = (states["mean"][:, VX : VY + 1] + states["carried"]).tolist()
    columns = (states[name].tolist() for name in _COLUMNS)
    for profile, velocity, *row in zip(objects.profiles, velocities, *columns):
        box, stage, existence, quality, age, unseen, placed, tracker_only = row
        box, state, angle = Box(*box), _STATES.get(stage, State.TRACKED), 0.0
        confidence = quality * math.exp(-unseen / FADING) / (1 + math.exp(-existence))
        if tracker_only and now and (found := now.estimates.get(profile)):
            box, confidence, state, angle = (
                found.box,
                found.confidence,
                found.state,
                found.box_angle,
            )
            placed = found.visible or (placed and state is State.OCCLUDED)
        described = box, confidence, state, angle, tuple(velocity), age, unseen, profile.label
        number = profile.number if stage != Stage.TENTATIVE else 0
        tracks[profile] = Track(profile.id, number, *described, placed, profile.chosen)
    return tracks


def probability_map(maps: Iterable[PlacedMap], image_size: tuple[int, int]) -> Frame:
    """The highest probability of any of the maps for each pixel, 0..255."""
    width, height = image_size
    whole = np.zeros((height, width), np.uint8)
    for values, region in maps:
        x, y, w, h = map(math.floor, region.clipped(width, height))
        if w and h:
            levels = PlacedMap((values * 255 + 0.5).astype(np.uint8), region)
            window = whole[y : y + h, x : x + w]
            np.maximum(window, levels.resampled(Box(x, y, w, h), w, h), out=window)
    return whole
