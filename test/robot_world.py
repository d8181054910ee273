"""A room with people in it, as the camera of a driving robot sees it."""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np

from olnt_ros.boxes import Box
from olnt_ros.geometry.pose import CameraPose
from olnt_ros.synthetic import render, sprite, texture

SIZE = WIDTH, HEIGHT = 320, 240
FOCAL = 230.0  # a view of 70°
CAMERA_HEIGHT = 0.9
PERSON = 0.5, 1.7  # metres wide and tall
RADIUS = 14.0  # of the round room
CALIBRATION = SimpleNamespace(
    width=WIDTH,
    height=HEIGHT,
    k=[FOCAL, 0.0, (WIDTH - 1) / 2, 0.0, FOCAL, (HEIGHT - 1) / 2, 0.0, 0.0, 1.0],
    p=[0.0] * 12,
    d=[],
    distortion_model="plumb_bob",
    roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
)

_WALL, _FLOOR = texture(1440, 240, seed=5, grain=14), texture(1024, 1024, (90, 100, 110), grain=20)
_ACROSS = ((np.arange(WIDTH) + 0.5 - WIDTH / 2) / FOCAL).astype(np.float32)
_DOWN = ((np.arange(HEIGHT) + 0.5 - HEIGHT / 2) / FOCAL).astype(np.float32)[:, None]


def clothes(top, bottom, seed):
    return np.vstack([sprite(top, seed), sprite(bottom, seed + 1)])


@dataclass
class Person:
    x: float
    y: float
    look: np.ndarray = field(default_factory=lambda: clothes((40, 50, 200), (110, 60, 30), 1))


def stranger(x, y):
    return Person(x, y, clothes((60, 170, 60), (50, 50, 50), 7))


@dataclass
class Robot:
    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def drive(self, speed, turn, dt):
        self.x += speed * math.cos(self.yaw) * dt
        self.y += speed * math.sin(self.yaw) * dt
        self.yaw += turn * dt

    @property
    def camera(self):
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        rotation = np.array([[s, 0, c], [-c, 0, s], [0, -1, 0]])
        return CameraPose(rotation, np.array([self.x, self.y, CAMERA_HEIGHT]))

    def distance(self, person):
        return math.hypot(person.x - self.x, person.y - self.y)

    def azimuth(self, person):
        turn = math.atan2(person.y - self.y, person.x - self.x) - self.yaw
        return math.remainder(turn, math.tau)

    def sees(self, person):
        """The person's box, which may lie beside the image, and their depth."""
        x, y, z = self.camera.to_camera(np.array([person.x, person.y, PERSON[1] / 2]))
        scale = FOCAL / max(z, 0.3)
        box = Box.around(WIDTH / 2 + x * scale, HEIGHT / 2 + y * scale, *np.multiply(PERSON, scale))
        return box.shifted(1e4 * (z < 0.3), 0), z

    def film(self, people, seed=0):
        """A frame, and its depth in millimetres with a stereo camera's noise."""
        frame, depth = self._room()
        random = np.random.default_rng(seed)
        for person in sorted(people, key=self.distance, reverse=True):
            box, z = self.sees(person)
            frame = render(frame, [(person.look, box)])
            x, y, w, h = map(int, Box(*map(round, box)).clipped(*SIZE))
            depth[y : y + h, x : x + w] = z + random.normal(0, 0.002 * z * z)
        depth += 0.003 * depth**2 * random.standard_normal(depth.shape, np.float32)
        return render(frame, [], noise=2.0, seed=seed), (1000 * depth).astype(np.uint16)

    def _room(self):
        c, s = math.cos(self.yaw), math.sin(self.yaw)
        east, north = c + s * _ACROSS, s - c * _ACROSS
        length, towards = east**2 + north**2, east * self.x + north * self.y
        inside = RADIUS**2 - self.x**2 - self.y**2
        wall = (np.sqrt(towards**2 + length * inside) - towards) / length
        depth = np.minimum(wall, CAMERA_HEIGHT / np.maximum(_DOWN, 1e-6))
        x, y = self.x + east * depth, self.y + north * depth
        on_wall = np.arctan2(y, x) * (1440 / math.tau), (CAMERA_HEIGHT - _DOWN * depth) * 16
        walls, floor = (
            cv2.remap(look, *np.float32(at), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
            for look, at in ((_WALL, on_wall), (_FLOOR, (x * 36, y * 36)))
        )
        return np.where((depth < wall)[..., None], floor, walls), depth
