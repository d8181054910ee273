"""The six affine parameters of section 3.1, and the patches that they cut from an image."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.jit import kernel

Poses = NDArray[np.float64]  # one pose, or one in each row

# Scale is log √(w·h) and aspect is log √(w/h), so that equal steps are equal ratios.
X, Y, ANGLE, SCALE, ASPECT, SKEW = range(6)


def pose_of(box: Box, angle: float = 0.0, skew: float = 0.0) -> Poses:
    return np.array([*box.centre, angle, math.log(box.size), math.log(box.w / box.h) / 2, skew])


def box_of(pose: Poses) -> Box:
    """The object's sides about its centre, before it is turned."""
    x, y, _, scale, aspect, _ = pose.tolist()
    return Box.around(x, y, math.exp(scale + aspect), math.exp(scale - aspect))


def patch_matrices(poses: Poses, region: Box, pixels: int, side: int) -> Floats:
    """For each pose, the 2 × 3 map from a patch's indices to those of an image of `region`."""
    matrices = np.empty((len(poses), 6), np.float32)
    pose_matrices(poses, region.x, region.y, pixels / region.w, pixels / region.h, side, matrices)
    return matrices


def cut_patches(image: Floats, region: Box, poses: Poses, side: int, smooth: bool) -> Floats:
    """A row of side × side values for each pose, from a square image of `region`."""
    patches = np.empty((len(poses), side * side), np.float32)
    sample = sample_bilinear if smooth else sample_nearest
    sample(image, patch_matrices(poses, region, len(image), side), *_grid(side), patches)
    return patches


@cache
def _grid(side: int) -> tuple[Floats, Floats]:
    rows, columns = np.indices((side, side), np.float32)
    return columns.ravel(), rows.ravel()


@kernel
def pose_matrices(
    poses: Poses, left: float, top: float, sx: float, sy: float, side: int, matrices: Floats
) -> None:
    """Rotation · skew · size about the pose's centre."""
    middle = (side - 1) / 2
    for n in range(len(poses)):
        w = math.exp(poses[n, SCALE] + poses[n, ASPECT]) / side
        h = math.exp(poses[n, SCALE] - poses[n, ASPECT]) / side
        cos, sin, skew = math.cos(poses[n, ANGLE]), math.sin(poses[n, ANGLE]), poses[n, SKEW]
        a, b = sx * w * cos, sx * h * (skew * cos - sin)
        c, d = sy * w * sin, sy * h * (skew * sin + cos)
        matrices[n, 0], matrices[n, 1], matrices[n, 3], matrices[n, 4] = a, b, c, d
        matrices[n, 2] = sx * (poses[n, X] - left) - 0.5 - middle * (a + b)
        matrices[n, 5] = sy * (poses[n, Y] - top) - 0.5 - middle * (c + d)


@kernel
def clamp(value: np.float32, limit: np.float32) -> np.float32:
    value = value if value > 0 else np.float32(0)
    return value if value < limit else limit


@kernel
def sample_nearest(
    image: Floats, matrices: Floats, us: Floats, vs: Floats, patches: Floats
) -> None:
    rows, columns = image.shape
    pixels, places = image.reshape(-1), np.empty(len(us), np.uint32)
    right, bottom, half = np.float32(columns - 1), np.float32(rows - 1), np.float32(0.5)
    for n in range(len(patches)):
        a, b, tx = matrices[n, 0], matrices[n, 1], matrices[n, 2] + half
        c, d, ty = matrices[n, 3], matrices[n, 4], matrices[n, 5] + half
        for k in range(len(us)):  # apart from the look-ups, so that it vectorises
            x = np.floor(clamp(a * us[k] + b * vs[k] + tx, right))
            y = np.floor(clamp(c * us[k] + d * vs[k] + ty, bottom))
            places[k] = np.int32(y * np.float32(columns) + x)
        patch = patches[n]
        for k in range(len(us)):
            patch[k] = pixels[places[k]]


@kernel
def sample_bilinear(
    image: Floats, matrices: Floats, us: Floats, vs: Floats, patches: Floats
) -> None:
    rows, columns = image.shape
    pixels, places = image.reshape(-1), np.empty(len(us), np.uint32)
    across, down = np.empty(len(us), np.float32), np.empty(len(us), np.float32)
    beside, below, diagonal = pixels[1:], pixels[columns:], pixels[columns + 1 :]
    right, bottom = np.float32(columns - 1.001), np.float32(rows - 1.001)
    for n in range(len(patches)):
        a, b, tx = matrices[n, 0], matrices[n, 1], matrices[n, 2]
        c, d, ty = matrices[n, 3], matrices[n, 4], matrices[n, 5]
        for k in range(len(us)):
            x = clamp(a * us[k] + b * vs[k] + tx, right)
            y = clamp(c * us[k] + d * vs[k] + ty, bottom)
            across[k], down[k] = x - np.floor(x), y - np.floor(y)
            places[k] = np.int32(np.floor(y) * np.float32(columns) + np.floor(x))
        patch = patches[n]
        for k in range(len(us)):
            at = places[k]
            upper = pixels[at] + across[k] * (beside[at] - pixels[at])
            lower = below[at] + across[k] * (diagonal[at] - below[at])
            patch[k] = upper + down[k] * (lower - upper)
