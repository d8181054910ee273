"""One object's Kalman filter, over its centre and the logarithms of its sides."""

import numpy as np

from olnt_ros.boxes import MIN_SIDE
from olnt_ros.jit import kernel
from olnt_ros.scene.parameters import Parameters
from olnt_ros.scene.tables import EDGE, GROWTH, LOG_H, LOG_W, VX, VY, Numbers, Row, X, Y, size_of

LONGEST_STEP = 1.0  # s: after a longer gap in the frames, the velocity says nothing more
JOLT_TIME = 0.2  # s
GROWTH_MEMORY = 1.5  # s
AGILITY_RATE, MOST_AGILITY = 0.15, 300.0
TAIL = 1.5  # the degrees of freedom of Student's t
LARGEST_SIDE = 1e5


@kernel
def start(state: Row, box: Numbers, speed: float, p: Parameters) -> None:
    """Begin at a box that has been seen once, with a velocity of unknown direction."""
    for axis in range(2):
        state.mean[X + axis] = state.origin[axis] = box[axis] + box[axis + 2] / 2
        state.mean[LOG_W + axis] = np.log(box[axis + 2])
        state.box[axis], state.detected_sides[axis] = box[axis], box[axis + 2]
        state.box[axis + 2] = state.origin[axis + 2] = box[axis + 2]
        state.covariance[X + axis, X + axis] = (0.1 * box[axis + 2]) ** 2
        state.covariance[LOG_W + axis, LOG_W + axis] = 0.15**2
        state.covariance[VX + axis, VX + axis] = speed**2
    state.covariance[GROWTH, GROWTH] = p.growth_drift**2
    state.agility = 1.0


@kernel
def carry(state: Row, turn: complex, shift: complex, dt: float, p: Parameters) -> None:
    """Follow the camera, which took each point z of the image to turn × z + shift."""
    mean = state.mean
    before = complex(mean[X], mean[Y])
    after, velocity = turn * before + shift, turn * complex(mean[VX], mean[VY])
    origin = turn * complex(state.origin[0], state.origin[1]) + shift
    mean[X], mean[Y], mean[VX], mean[VY] = after.real, after.imag, velocity.real, velocity.imag
    state.origin[0], state.origin[1] = origin.real, origin.imag
    state.carried[0], state.carried[1] = (after - before).real / dt, (after - before).imag / dt
    for axis in range(2):
        mean[LOG_W + axis] += np.log(abs(turn))
        # Parallax and perspective move an object otherwise than the picture as a whole.
        spread = np.sqrt(state.covariance[axis, axis])
        step = abs((after - before).imag if axis else (after - before).real)
        state.covariance[axis, axis] = (spread + p.camera_error * step) ** 2


@kernel
def predict(state: Row, dt: float, side_drift: float, p: Parameters) -> None:
    """Constant velocity, with white noise in the acceleration, the position and the size."""
    mean, covariance, area = state.mean, state.covariance, size_of(state.box) ** 2
    dt, looser = min(dt, LONGEST_STEP), 2.0 if state.from_motion else 1.0
    for value, rate in ((X, VX), (Y, VY), (LOG_W, GROWTH), (LOG_H, GROWTH)):
        _mix(mean, covariance, value, rate, dt)
    # An object that goes out of sight seems to shrink, and must not go on doing so.
    kept = 0.0 if state.unseen > 0 else np.exp(-dt / GROWTH_MEMORY)
    _mix(mean, covariance, int(GROWTH), int(GROWTH), kept - 1)
    push = (state.agility + p.approach_agility * (mean[GROWTH] * state.speed) ** 2) * area * dt
    for axis in range(2):
        # In perspective, what approaches steadily speeds up twice as fast as it grows.
        mean[VX + axis] *= np.exp(2 * mean[GROWTH] * dt)
        if state.unseen > 0:
            _mix(mean, covariance, VX + axis, VX + axis, np.exp(-dt / p.coasting_memory) - 1)
        covariance[axis, axis] += push * dt * dt / 3 + (p.position_drift * looser) ** 2 * area * dt
        covariance[axis, VX + axis] += push * dt / 2
        covariance[VX + axis, axis] += push * dt / 2
        covariance[VX + axis, VX + axis] += push
        covariance[LOG_W + axis, LOG_W + axis] += side_drift**2 * dt
        covariance[LOG_W + axis, LOG_W] += p.scale_drift**2 * dt
        covariance[LOG_W + axis, LOG_H] += p.scale_drift**2 * dt
    covariance[GROWTH, GROWTH] += (p.growth_drift * looser) ** 2 * dt
    refresh_box(state)


@kernel
def allow_jolt(state: Row, box: Numbers, noise: float, gate: float) -> None:
    """Widen the filter if a box has shifted as a whole by more than `gate` standard deviations.

    One wrong side is an outlier. When opposite sides agree, the object has stopped or turned.
    """
    for axis in range(2):
        change = box[axis + 2] - state.box[axis + 2]
        shift = max(abs(box[axis] - state.box[axis] + change / 2) - abs(change) / 2, 0.0)
        expected = state.covariance[axis, axis] + (noise * box[axis + 2]) ** 2
        excess = max(shift**2 - gate**2 * expected, 0.0)
        state.covariance[axis, axis] += excess
        state.covariance[axis, VX + axis] += excess / JOLT_TIME / 2
        state.covariance[VX + axis, axis] += excess / JOLT_TIME / 2
        state.covariance[VX + axis, VX + axis] += excess / JOLT_TIME**2


@kernel
def allow_clipping(state: Row, box: Numbers, view: Numbers) -> bool:
    """A box that ends at the image's edge grows and shrinks as its object comes and goes."""
    margin, clipped = EDGE * max(view[2], view[3]), False
    for axis in range(2):
        if min(abs(box[axis]), abs(box[axis] + box[axis + 2] - view[axis + 2])) < margin:
            clipped, side = True, state.box[axis + 2]
            state.covariance[X + axis, X + axis] += (box[axis + 2] - side) ** 2 / 4
            state.covariance[LOG_W + axis, LOG_W + axis] += np.log(box[axis + 2] / side) ** 2
    return clipped


@kernel
def observe_centre(state: Row, box: Numbers, noise: float) -> float:
    """Returns the squared error in standard deviations, averaged over the two axes."""
    surprise = 0.0
    for axis in range(2):
        error = box[axis] + box[axis + 2] / 2 - state.mean[axis]
        surprise += _observe(state, axis, 0.0, error, (noise * box[axis + 2]) ** 2)
    refresh_box(state)
    return surprise / 2


@kernel
def observe_sides(state: Row, box: Numbers, noise: Numbers) -> float:
    """Each side counts by itself, since an occluder or a neighbour spoils one and not the rest.

    Returns the squared error, in standard deviations, that opposite sides have in common.
    """
    surprise = 0.0
    for axis in range(2):
        centre, length, log_length = state.mean[axis], state.box[axis + 2], state.mean[axis + 2]
        # The slope of the secant, so that even a large change of size is measured rightly.
        change = np.log(box[axis + 2]) - log_length
        lever = (box[axis + 2] - length) / change / 2 if abs(change) > 1e-6 else length / 2
        error = box[axis] + box[axis + 2] / 2 - centre
        spread = state.covariance[axis, axis] + (noise[axis] * length) ** 2 / 2
        surprise += max(abs(error) - abs(box[axis + 2] - length) / 2, 0.0) ** 2 / spread
        for far in range(2):
            sign, sigma = 2.0 * far - 1, noise[axis + 2 * far]
            if sigma < np.inf:
                reach = length / 2 + lever * (state.mean[axis + 2] - log_length)
                error = box[axis] + far * box[axis + 2] - state.mean[axis] - sign * reach
                _observe(state, axis, sign * lever, error, (sigma * length) ** 2)
    refresh_box(state)
    return surprise / 2


@kernel
def observe_size(state: Row, sides: Numbers, noise: float) -> None:
    """A side of 0 is unknown."""
    for axis in range(2):
        if sides[axis]:
            _observe(
                state, LOG_W + axis, 0.0, np.log(sides[axis]) - state.mean[LOG_W + axis], noise**2
            )
    refresh_box(state)


@kernel
def adapt_agility(state: Row, surprise: float, p: Parameters) -> None:
    """An object that keeps surprising the filter manoeuvres more sharply than it allowed."""
    agility = state.agility * np.exp(AGILITY_RATE * (min(surprise, 12.0) - 0.5))
    state.agility = min(max(agility, p.least_agility), MOST_AGILITY)


@kernel
def forget_box(state: Row) -> None:
    """Let the next measurement set the box, and say nothing about the velocity."""
    for axis in range(2):
        state.covariance[X + axis, X + axis] += state.box[axis + 2] ** 2
        state.covariance[LOG_W + axis, LOG_W + axis] += 1.0


@kernel
def forget_heading(state: Row) -> None:
    for axis in range(2):
        state.covariance[VX + axis, VX + axis] += state.mean[VX] ** 2 + state.mean[VY] ** 2


@kernel
def distance_from_origin(state: Row) -> float:
    """In sizes. Swelling, crumbling and merging move a centre too, but not opposite sides alike."""
    squared = 0.0
    for axis in range(2):
        shift = abs(state.mean[axis] - state.origin[axis])
        squared += max(shift - abs(state.box[axis + 2] - state.origin[axis + 2]) / 2, 0.0) ** 2
    return np.sqrt(squared) / size_of(state.box)


@kernel
def refresh_box(state: Row) -> None:
    for axis in range(2):
        log_side = min(max(state.mean[LOG_W + axis], np.log(MIN_SIDE)), np.log(LARGEST_SIDE))
        state.mean[LOG_W + axis], state.box[axis + 2] = log_side, np.exp(log_side)
        state.box[axis] = state.mean[X + axis] - state.box[axis + 2] / 2


@kernel
def _mix(mean: Numbers, covariance: Numbers, target: int, source: int, factor: float) -> None:
    """The linear step that adds `factor` times one component to another."""
    mean[target] += factor * mean[source]
    for k in range(len(mean)):
        covariance[target, k] += factor * covariance[source, k]
    for k in range(len(mean)):
        covariance[k, target] += factor * covariance[k, source]


@kernel
def _observe(state: Row, axis: int, lever: float, error: float, variance: float) -> float:
    """Measure centre + lever × log side, under Student's t. Returns the squared surprise."""
    covariance, link = state.covariance, np.empty(7)
    for k in range(7):
        link[k] = covariance[k, axis] + lever * covariance[k, axis + 2]
    expected = link[axis] + lever * link[axis + 2]
    surprise = error * error / (expected + variance)
    total = expected + variance * max((TAIL + surprise) / (TAIL + 1), 1.0)
    for k in range(7):
        state.mean[k] += link[k] * error / total
        for m in range(7):
            covariance[k, m] -= link[k] * link[m] / total
    return surprise
