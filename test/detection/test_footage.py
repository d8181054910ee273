"""Thermal views, conveyors, weather and moving cameras, from the frames to the tracks."""

from collections import Counter

import cv2
import numpy as np
import pytest

from olnt_ros.boxes import Box
from olnt_ros.detection import MotionDetector
from olnt_ros.io.sources import open_source
from olnt_ros.scene import Scene
from olnt_ros.synthetic import render, sprite, texture

WIDTH, HEIGHT = 320, 240
GRAIN = [np.random.default_rng(i).normal(0, 1.5, (HEIGHT, WIDTH, 1)) for i in range(7)]


def shot(picture, index):
    return np.clip(np.atleast_3d(picture) + GRAIN[index % 7] + 0.5, 0, 255).astype(np.uint8)


def follow(frames, fps):
    """The detector, each frame's result from it, and each frame's placed tracks."""
    detector, scene, motions, tracks = MotionDetector(fps=fps), Scene(fps=fps), [], []
    for frame in frames:
        motions.append(motion := detector.detect(frame))
        found = scene.update(frame, None, motion.detections, motion.foreground)
        tracks.append([track for track in found if track.placed])
    return detector, motions, tracks


def ids(tracks):
    return Counter(track.id for frame in tracks for track in frame)


def best_overlap(tracks, box):
    return max((track.box.overlap(box) for track in tracks), default=0.0)


def test_a_possum_in_a_thermal_view_has_one_track(data):
    _, motions, tracks = follow((r.frame for r in open_source(data / "field/thermal-possum")), 9)
    boxes = {21: (31, 91, 37, 21), 24: (25, 90, 41, 23), 27: (14, 95, 51, 25), 30: (0, 98, 42, 22)}
    assert len(ids(tracks)) == 1
    assert all(best_overlap(motions[n - 1].detections, Box(*boxes[n])) > 0.5 for n in boxes)
    assert all(best_overlap(tracks[n - 1], Box(*boxes[n])) > 0.5 for n in (27, 30))


@pytest.mark.parametrize(
    ("warmth", "ground", "blur", "step"),
    [
        (25, 2, 4, (3, 0)),
        (40, 8, 3, (-2, 1)),
        (90, 3, 5, (1, 2)),
        (18, 1, 2, (5, -1)),
        (-30, 2, 4, (3, 1)),  # Some cameras show warmth as black.
        (-60, 6, 3, (-3, 0)),
    ],
)
def test_a_soft_animal_in_a_grey_view_has_one_track(warmth, ground, blur, step):
    grass = texture(WIDTH, HEIGHT, (130, 130, 130), contrast=ground)[..., 1].astype(np.float32)

    def box(index):
        return Box.around(160 + step[0] * (index - 25), 120 + step[1] * (index - 25), 44, 26)

    def frame(index):
        body = np.zeros_like(grass)
        if index >= 5:
            cv2.ellipse(body, (box(index).centre, (44, 26), 0), 1, cv2.FILLED)
        body = cv2.GaussianBlur(body, (0, 0), blur)
        return shot(grass + body * (130 + warmth - grass), index)

    _, _, tracks = follow(map(frame, range(45)), 9)
    assert len(ids(tracks)) == 1
    assert min(best_overlap(tracks[i], box(i)) for i in range(25, 45)) > 0.45


def test_each_item_on_a_plain_belt_has_a_track(data):
    _, motions, tracks = follow((r.frame for r in open_source(data / "field/belt.mp4")), 30)
    assert len(tracks[119]) >= 15
    assert not any(motion.camera_moved or motion.warning for motion in motions)


def belt_surface(kind, level, x, y):
    """Its grey at these coordinates along and across it."""
    if kind == "textured":
        blotches = texture(512, 512, (level,) * 3, contrast=10)[..., 1]
        return blotches[y.astype(int) % 512, x.astype(int) % 512]
    depth = 45 if level < 128 else -45
    pattern = {
        "plain": 0 * x,
        "ribs": x % 40 < 4,
        "cleats": 1.6 * (x % 110 < 7),
        "slats": 0.6 * (x % 24 < 12),
        "waves": 0.3 * np.sin(x / 4),
    }
    return level + depth * pattern[kind]


@pytest.mark.parametrize(
    ("kind", "level", "colour", "speed", "degrees", "framed"),
    [
        ("plain", 200, (40, 90, 180), 1, 0, False),
        ("plain", 50, (230, 230, 230), 6, 90, False),
        ("plain", 170, (90, 90, 90), 3, 210, False),
        ("plain", 90, (60, 200, 220), 3, 180, True),
        ("ribs", 200, (40, 90, 180), 3, 0, False),
        ("ribs", 60, (220, 220, 220), 2, 270, True),
        ("cleats", 180, (70, 70, 70), 4, 20, False),
        ("slats", 70, (60, 200, 220), 2, 180, False),
        ("waves", 190, (150, 60, 30), 3, 90, False),
        ("textured", 80, (210, 230, 240), 3, 0, False),
        ("textured", 170, (30, 40, 150), 2, 135, True),
    ],
)
def test_each_item_on_a_belt_has_a_track(kind, level, colour, speed, degrees, framed):
    turn, middle = np.exp(1j * np.radians(degrees)), complex(WIDTH / 2, HEIGHT / 2)
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    place = (columns + 1j * rows - middle) / turn
    random = np.random.default_rng(speed)
    items = [
        complex(x + random.uniform(-12, 12), y + random.uniform(-5, 5))
        for x in range(-800, 200, 70)
        for y in (-55, 0, 55)
    ]
    housing = texture(WIDTH, HEIGHT, seed=4)

    def centres(index):
        return [(item + speed * index) * turn + middle for item in items]

    def frame(index):
        grey = belt_surface(kind, level, place.real - speed * index, place.imag)
        picture = np.dstack(3 * [grey.astype(np.uint8)])
        for z in centres(index):
            cv2.ellipse(picture, ((z.real, z.imag), (26, 22), 0), colour, cv2.FILLED)
        if framed:
            picture[abs(place.imag) > 85] = housing[abs(place.imag) > 85]
        return shot(picture, index)

    _, motions, tracks = follow(map(frame, range(100)), 25)
    assert not any(motion.camera_moved or motion.warning for motion in motions)
    boxes = [Box.around(z.real, z.imag, 26, 22) for z in centres(99)]
    inside = [box for box in boxes if box.grown(2.5).clipped(WIDTH, HEIGHT) == box.grown(2.5)]
    assert len(inside) >= 6
    assert [box for box in inside if best_overlap(tracks[-1], box) < 0.5] == []
    shown = [box.clipped(WIDTH, HEIGHT) for box in boxes]
    for found, _, _ in motions[-1].detections:  # At the image's edge, only a sliver may show.
        assert max(found.intersection(box).area for box in boxes) > found.area / 3
    assert len(tracks[-1]) <= sum(box.area > 0 for box in shown)


def flakes(count, radii, speeds, wind=0.0, streak=0.0, darting=0.0):
    """A function that draws them, a frame further each time."""
    random = np.random.default_rng(count)
    places = random.uniform(0, (WIDTH, HEIGHT), (count, 2))
    nearness = random.random(count) ** 2
    velocities = np.outer(np.interp(nearness, (0, 1), speeds), (wind, 1))

    def draw(picture):
        if darting:
            velocities[:] = 0.6 * velocities + random.normal(0, darting, (count, 2))
        places[:] = (places + velocities + random.normal(0, 0.4, (count, 2))) % (WIDTH, HEIGHT)
        for place, velocity, near in zip(places, velocities, nearness):
            ends = np.rint([place, place - streak * velocity]).astype(int).tolist()
            width = round(2 * np.interp(near, (0, 1), radii))
            cv2.line(picture, *ends, (235, 235, 235), width, cv2.LINE_AA)

    return draw


WEATHER = {
    "snow": lambda: flakes(120, (1, 3), (3, 8), wind=0.3),
    "slow snow": lambda: flakes(50, (1.5, 4), (1, 3)),
    "blizzard": lambda: flakes(300, (0.5, 1.5), (4, 10), wind=-1.2, streak=0.5),
    "a few flakes": lambda: flakes(10, (1.5, 3), (3, 6)),
    "rain": lambda: flakes(90, (0.5, 1), (18, 30), wind=0.2, streak=0.8),
    "insects": lambda: flakes(6, (2, 4), (0, 0), streak=0.6, darting=8),
}


@pytest.mark.parametrize("weather", WEATHER)
@pytest.mark.parametrize("coat", [(20, 20, 30), (190, 200, 200)], ids=["dark", "bright"])
def test_a_walker_in_snow_rain_or_insects_has_the_only_track(weather, coat):
    yard, draw = texture(WIDTH, HEIGHT, (90, 90, 90), contrast=12), WEATHER[weather]()

    def walker(index):
        return Box(2.5 * index - 60, 110, 22, 56)

    def frame(index):
        picture = render(yard, [(sprite(coat), walker(index))])
        draw(picture)
        return shot(picture, index)

    _, motions, tracks = follow(map(frame, range(110)), 25)
    assert len(ids(tracks)) == 1
    assert np.mean([best_overlap(tracks[i], walker(i)) for i in range(50, 110)]) > 0.7
    assert not any(motion.camera_moved or motion.warning for motion in motions)


STREET = render(
    texture(1400, 700, grain=14, contrast=30),
    [
        (sprite(tuple(colour), seed), Box(*(colour[:2] * (5.4, 2.7)), *(colour[1:] / 4 + 15)))
        for seed, colour in enumerate(np.random.default_rng(0).integers(0, 255, (60, 3)))
    ],
)
PATHS = {  # x, y, degrees and zoom at each frame
    "pan": lambda i: (3 * i, 0, 0, 1),
    "slow pan": lambda i: (0.5 * i, 0.1 * i, 0, 1),
    "fast pan": lambda i: (400 - 400 * np.cos(i / 16), 0, 0, 1),
    "patrol": lambda i: (90 - 90 * np.cos(i / 20), 0, 0, 1),
    "roll": lambda i: (0, 0, 0.6 * i, 1),
    "forward": lambda i: (0, 0, 0, 1.008**i),
    "hand-held": lambda i: (1.5 * i + 6 * np.sin(i / 2), 5 * np.sin(i / 3), np.sin(i / 5), 1),
}


def filmed(x, y, degrees, zoom, index):
    centre = 300 + x, 350 + y
    warp = cv2.getRotationMatrix2D(centre, degrees, zoom)
    warp[:, 2] += np.subtract((WIDTH / 2, HEIGHT / 2), centre)
    return shot(cv2.warpAffine(STREET, warp, (WIDTH, HEIGHT)), index)


@pytest.mark.parametrize("path", PATHS)
def test_a_camera_that_keeps_moving_gives_a_warning_and_no_tracks(path):
    detector, motions, tracks = follow((filmed(*PATHS[path](i), i) for i in range(130)), 25)
    assert all("mobile_robot" in motion.warning for motion in motions[110:])
    assert "mobile_robot" in detector.advice([])
    assert not ids(tracks)


def test_detection_resumes_when_the_camera_comes_to_rest():
    def walker(index):
        return Box(4.0 * (index - 70) - 20, 100, 22, 56)

    frames = (
        render(filmed(6 * min(i, 40), 0, 0, 1, i), [(sprite((250, 30, 250)), walker(i))])
        for i in range(100)
    )
    _, motions, tracks = follow(frames, 10)
    assert motions[35].warning
    assert not motions[70].warning
    assert sum(motion.camera_moved for motion in motions) == 1
    assert len(ids(tracks)) == 1
    assert best_overlap(tracks[-1], walker(99)) > 0.7


def test_a_camera_carried_through_a_mall_gives_a_warning_and_no_stream_of_tracks(data):
    source = open_source(data / "multi/MOT16-11/video.mp4")
    _, motions, tracks = follow((record.frame for record, _ in zip(source, range(120))), 30)
    assert all(motion.warning for motion in motions[60:])
    assert not ids(tracks[90:])
