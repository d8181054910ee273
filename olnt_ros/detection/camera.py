"""Whether the camera still shows the background's view, and in what light.

Each frame is aligned with the background. While that fails, or the view stays off to one side, it
is also aligned with a recent keyframe, which tells a moved camera from a moving one or from a belt.
"""

import math
from collections import deque
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.clock import blend_rate
from olnt_ros.detection.alignment import STILL, Landmarks, Warp, displacement, steadied
from olnt_ros.detection.background import Background
from olnt_ros.detection.lighting import Lighting, even_lighting, fit_lighting, still_fits
from olnt_ros.detection.parameters import Parameters
from olnt_ros.frames import Floats, Frame

_MAX_GAIN = 8.0
_GOOD_AGREEMENT = 0.5
_MAX_VOTES = 3  # with so many, the camera counts as moving
_SWING = 0.2  # s: shake swings back sooner than this

# How long a new view must rest before it is learned, in seconds.
_REST = 0.3
_REST_IF_ALIGNED = 0.8  # there is no hurry, and it may be a slow swing
_REST_IF_UNSURE = 2.0  # after a spell of moving, or if the picture is blank

_LIGHT_LIFE = 0.5  # s for which a fit is kept, unless the light changes
_RECHECK = 1.0  # s between the keyframes of a belt
_MOVED_AGAIN = 10.0  # s: a camera that is moved again this soon is creeping


class Status(Enum):
    USABLE = auto()
    UNUSABLE = auto()  # for now: the background is kept
    RELIT = auto()  # for good, by light that cannot be allowed for
    MOVED = auto()  # for good


class AlignedFrame(NamedTuple):
    status: Status
    image: Frame
    """Steadied onto the background."""
    light: Lighting
    warp: Warp


class _Anchor:
    """A picture that frames are aligned with, one after the other."""

    def __init__(self, green: Floats, p: Parameters) -> None:
        self.landmarks, self.warp, self._p = Landmarks(green), STILL, p
        self.age = self.rested_for = 0.0
        self.displaced_for = 0.0  # to one side
        self.offset, self.distance = np.zeros((2, 4)), 0.0

    def advance(self, warp: Warp, shape: tuple[int, ...], dt: float) -> None:
        self.warp, self.age, self.rested_for = warp, self.age + dt, self.rested_for + dt
        if warp is STILL:
            self.displaced_for = self.distance = 0.0
            return
        before, self.offset = self.offset, displacement(warp, shape)
        self.distance = float(np.linalg.norm(self.offset))
        if self.distance > self._p.min_displacement / 2:
            self.rested_for = 0.0
        one_side = self.distance > self._p.min_displacement and np.vdot(before, self.offset) >= 0
        self.displaced_for = self.displaced_for + dt if one_side else 0.0


class CameraMonitor:
    def __init__(self, background: Background, p: Parameters) -> None:
        self._p = p
        self._since_moved, self._creeping = math.inf, False
        self._votes = 0  # of keyframes: up for a moving camera, down for a belt
        self._velocities = deque([np.zeros((2, 4))], 2)  # from the latest keyframes
        self._belt_texture = 0.0
        self.start(background)

    def start(self, background: Background) -> None:
        """Take this as the view from now on."""
        self._background = background
        self._anchor, self._landmarks_age = _Anchor(background.colour[1], self._p), 0.0
        self._light = even_lighting(*background.colour.shape[1:])
        self._usual_noise = self._light_age = math.inf
        self._keyframe: _Anchor | None = None
        self._keyframe_due = self._in_place_for = 0.0
        self._off_for = 0.0  # unmatched, or displaced
        self._onward_for = 0.0  # for which keyframes have been left in one direction

    @property
    def moving(self) -> bool:
        return self._votes == _MAX_VOTES or (self._creeping and self._since_moved == 0)

    def look(self, image: Frame, covered: Frame, ribs: bool, dt: float) -> AlignedFrame:
        """`covered` is the last frame's foreground, and `ribs` says that it had a belt's."""
        background, anchor = self._background, self._anchor
        self._since_moved += dt
        if ribs and self._votes == 0 and self._is_plain(image):
            self._votes = -1  # One rib would be aligned with the next, as if the camera shook.
        warp, agreement = self._align(image, covered)
        anchor.advance(warp, covered.shape, dt)
        steady = image if warp is STILL else steadied(image, warp, background.expected)
        light = self._lighting(steady, covered, dt)

        # A frame is in place if it shows the background's edges, and matches if its light fits too.
        in_place = agreement > self._p.min_agreement and not self._has_panned()
        lit = 1 / _MAX_GAIN < light.gain[1] < _MAX_GAIN
        matches = in_place and lit and light.noise < 10 + 3 * self._usual_noise
        off = not matches or anchor.displaced_for > _SWING
        self._off_for = self._off_for + dt if off else 0.0
        # One blurred frame costs only a part of this.
        self._in_place_for += dt if in_place else -10 * dt
        self._in_place_for = min(max(self._in_place_for, 0.0), _REST_IF_UNSURE + _REST)
        if self._in_place_for > (_REST_IF_UNSURE if self.moving else _REST):
            self._votes = min(self._votes, 0)

        status = Status.UNUSABLE
        if self._votes <= 0 and (matches or (lit and self._is_plain(image))):
            status, self._light = Status.USABLE, light
            usual = self._usual_noise if self._usual_noise < math.inf else light.noise
            self._usual_noise = usual + blend_rate(dt, 2.0) * (light.noise - usual)
        if self._keyframe:
            status = self._follow(self._keyframe, image, in_place, matches, dt) or status
        elif off or self._votes > 0 or (self._votes < 0 and anchor.age > self._keyframe_due):
            self._keyframe = _Anchor(image[1].astype(np.float32), self._p)
        else:
            self._renew_landmarks()
        return AlignedFrame(status, steady, light, warp)

    def _align(self, image: Frame, covered: Frame) -> tuple[Warp, float]:
        if self._votes < 0:
            return STILL, 1.0
        # Light cannot be fitted to a shifted frame, so the last frame's is tried first.
        background, anchor = self._background, self._anchor
        found = anchor.landmarks.align(image[1], self._light, covered, anchor.warp)
        if found.agreement < _GOOD_AGREEMENT and not self.moving:
            light = fit_lighting(image, background.colour, background.variance[0], covered)
            relit = anchor.landmarks.align(image[1], light, covered, anchor.warp)
            found = max(found, relit, key=lambda alignment: alignment.agreement)
        return found.warp, found.agreement

    def _lighting(self, image: Frame, covered: Frame, dt: float) -> Lighting:
        background = self._background
        self._light_age += dt
        calm = self._light_age <= _LIGHT_LIFE and not self._off_for and self._anchor.warp is STILL
        if calm and still_fits(self._light, image, background.colour, covered):
            return self._light
        self._light_age = 0.0
        return fit_lighting(image, background.colour, background.variance[0], covered)

    def _has_panned(self) -> bool:
        """Whether the view has gone farther than shake does, or a third as far but steadily."""
        anchor, p = self._anchor, self._p
        reach = p.widest_swing / (3 if self._onward_for > p.longest_swing else 1)
        return anchor.displaced_for > _SWING and anchor.distance > reach

    def _renew_landmarks(self) -> None:
        """Often at first, when the background still shows objects."""
        age = self._background.age
        if age > self._landmarks_age + min(max(self._landmarks_age, 0.5), 4.0):
            self._anchor.landmarks, self._landmarks_age = Landmarks(self._background.colour[1]), age

    def _follow(
        self, keyframe: _Anchor, image: Frame, in_place: bool, matches: bool, dt: float
    ) -> Status | None:
        """A status if a new view has come to rest, and is to be learned."""
        green = image[1]
        light, nothing = even_lighting(*green.shape), np.zeros_like(green)
        alignment = keyframe.landmarks.align(green, light, nothing, keyframe.warp)
        keyframe.advance(alignment.warp, green.shape, dt)
        slid = keyframe.distance > self._p.min_displacement * max(2 - 2 * keyframe.age, 1)
        blank = self._is_blank(image)
        rest = _REST_IF_UNSURE if blank or self.moving else _REST_IF_ALIGNED if matches else _REST
        left = slid or alignment.agreement < self._p.min_agreement
        left |= not (keyframe.landmarks.enough or blank or in_place)  # nothing shows it to rest
        if not left and keyframe.rested_for < rest:
            return None

        self._keyframe, self._keyframe_due = None, self._anchor.age + _RECHECK
        if left:
            self._vote(image, keyframe, self._in_place_for > 0)
        elif self._off_for < rest:  # All is well again, or the belt stands.
            self._onward_for = 0.0
            self._votes += self._votes < 0
        elif blank or (in_place and not matches):
            return Status.RELIT
        else:
            self._creeping = in_place and self._since_moved < _MOVED_AGAIN
            self._votes, self._since_moved = 0, 0.0
            return Status.MOVED
        return None

    def _vote(self, image: Frame, keyframe: _Anchor, in_place: bool) -> None:
        """The view has left its keyframe. Was that the camera, or a belt, water or a swarm?"""
        velocity = keyframe.offset / keyframe.age
        speed, last = np.linalg.norm(velocity), self._velocities[-1]
        onward = np.vdot(velocity, last) > 0.5 * speed * np.linalg.norm(last)
        steady = all(np.linalg.norm(velocity - other) < 0.2 * speed for other in self._velocities)
        self._velocities.append(velocity)
        self._onward_for = self._onward_for + keyframe.age if onward else 0.0
        if not speed:  # A view that is too fast to follow has not stopped, and one jump is a cut.
            vote = -int(self._votes <= 0 and not in_place and self._off_for > _REST_IF_ALIGNED)
        elif self._is_plain(image):
            belt = steady or not in_place or self._votes < 0
            vote = -int(belt) if onward else int(self._votes < 0)
        elif steady and self._carries_items(image, velocity):
            vote = -_MAX_VOTES
        else:
            shakes = in_place and self._votes == 0
            vote = int(onward and not shakes)
        self._votes = min(max(self._votes + vote, -_MAX_VOTES), _MAX_VOTES)
        if vote < 0:
            self._usual_noise = math.inf

    def _carries_items(self, image: Frame, velocity: NDArray[np.float64]) -> bool:
        """Whether it is even along its way, but for things that stand out; or was so before."""
        texture, items = _differences(image, *velocity.sum(axis=1))
        if items > self._p.item_contrast * texture:
            self._belt_texture = texture
        return texture < 1.5 * self._belt_texture

    def _is_blank(self, image: Frame) -> bool:
        usual = self._background.expected[1, ::8, ::8].std()
        return bool(image[1, ::8, ::8].std() < 0.25 * usual)

    def _is_plain(self, image: Frame) -> bool:
        """Along some direction. Then its edges are those of objects or ribs, which may all move."""
        textures = (_differences(image, *way)[0] for way in ((1, 0), (0, 1), (1, 1), (1, -1)))
        return min(textures) <= self._p.plain_ground and not self._is_blank(image)


def _differences(image: Frame, across: float, down: float) -> tuple[float, float]:
    """The median and a high percentile of the differences between far pixels in a direction."""
    step = max(image.shape) // 64 + 1
    small = image[:, ::step, ::step].astype(np.int16)
    height, width = small.shape[1:]
    scale = min(height, width) / 4 / (math.hypot(across, down) + 1e-9)
    dx, dy = round(scale * across), round(scale * down)
    first = small[:, max(dy, 0) : height + min(dy, 0), max(dx, 0) : width + min(dx, 0)]
    second = small[:, max(-dy, 0) : height + min(-dy, 0), max(-dx, 0) : width + min(-dx, 0)]
    ordered = np.sort(np.abs(first - second).max(axis=0), axis=None, kind="stable")
    return float(ordered[len(ordered) // 2]), float(ordered[int(0.92 * len(ordered))])
