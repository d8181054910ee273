"""Rendered scenes with known boxes: for the demo, the tests and compiling the kernels."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.frames import Frame

Colour = tuple[int, int, int]


def texture(
    width: int,
    height: int,
    colour: Colour = (120, 125, 120),
    *,
    seed: int = 0,
    grain: float = 8.0,
    contrast: float = 20.0,
) -> Frame:
    """Smooth random blotches, `grain` pixels across, around a BGR colour."""
    random = np.random.default_rng(seed)
    shape = (int(height / grain) + 2, int(width / grain) + 2)
    blotches = random.normal(size=(*shape, 1)) + 0.3 * random.normal(size=(*shape, 3))
    coarse = np.clip(np.add(colour, contrast * blotches), 0, 255).astype(np.uint8)
    fine: Any = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    return fine


def sprite(colour: Colour, seed: int = 1) -> Frame:
    """The look of an object, to be stretched over a box."""
    return texture(48, 48, colour, seed=seed, contrast=30.0)


def render(
    background: Frame, objects: Iterable[tuple[Frame, Box]], *, noise: float = 0.0, seed: int = 0
) -> Frame:
    """Sprites over a background, later ones in front, at whole pixels, with sensor noise."""
    frame = background.copy()
    for look, box in objects:
        x, y, w, h = (round(value) for value in box)
        left, top, across, down = map(int, Box(x, y, w, h).clipped(*frame.shape[1::-1]))
        if across and down:
            shown = cv2.resize(look, (w, h))[top - y :, left - x :]
            frame[top : top + down, left : left + across] = shown[:down, :across]
    if noise:
        grain = noise * np.random.default_rng(seed).standard_normal(frame.shape, np.float32)
        frame = np.clip(frame + grain + 0.5, 0, 255).astype(np.uint8)
    return frame


def crossing_scene(
    frames: int = 150, width: int = 640, height: int = 480
) -> Iterator[tuple[Frame, list[Box]]]:
    """Three objects that enter an empty view and cross it, with their boxes, in view or not."""
    background = texture(width, height, grain=width / 40)
    looks = [sprite((40, 50, 200), 1), sprite((200, 90, 30), 2), sprite((40, 200, 210), 3)]
    for index in range(frames):
        travel = 1.2 * index / frames - 0.15
        relative = [
            Box(travel, 0.2 + 0.1 * travel, 0.07, 0.2),
            Box(0.95 - travel, 0.33, 0.07, 0.18),
            Box(travel - 0.15, 0.8 - 0.1 * travel, 0.13, 0.1),
        ]
        boxes = [box.rescaled(width, height) for box in relative]
        yield render(background, zip(looks, boxes), noise=2.0, seed=index), boxes
