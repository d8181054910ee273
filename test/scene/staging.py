"""Rendered scenes for the scene's tests, and what became of each object in them."""

import numpy as np

from olnt_ros import Box, Detection
from olnt_ros.detection import MotionDetector
from olnt_ros.scene import Scene
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.synthetic import render, sprite, texture

WIDTH, HEIGHT = 320, 240
GROUND = texture(WIDTH, HEIGHT)
RED, BLUE, YELLOW = sprite((40, 50, 200), 1), sprite((200, 90, 30), 2), sprite((40, 200, 210), 3)


def picture(objects, index=0, ground=GROUND):
    return render(ground, objects, noise=1.5, seed=index % 16)


def film(script, count):
    """`script(index)` gives that frame's (sprite, box) pairs."""
    return [picture(script(index), index) for index in range(count)]


def walker(index, speed=2.0):
    return Box(20 + speed * index, 90, 26, 44)


def make_scene(fps=30.0, **settings):
    return Scene(TrackerSettings(**settings), fps)


def from_motion(frames, fps=15.0, detector_settings=None, **settings):
    """Each frame's tracks, from the motion detector and the scene together."""
    detector, scene = MotionDetector(detector_settings, fps), make_scene(fps, **settings)
    results = []
    for frame in frames:
        motion = detector.detect(frame)
        results.append(scene.update(frame, None, motion.detections, motion.foreground))
    return results


def detected(*boxes, score=0.95, label=""):
    return [Detection(box, score, label) for box in boxes]


def foreground(*boxes):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for x, y, w, h in (map(int, box) for box in boxes):
        mask[y : y + h, x : x + w] = 255
    return mask


def placed(tracks):
    return [track for track in tracks if track.placed]


def ids(results):
    return {track.id for tracks in results for track in tracks}


def id_on(tracks, box, least=0.5):
    """The id of the one placed track on this box."""
    found = [track.id for track in placed(tracks) if track.box.overlap(box) > least]
    assert len(found) == 1, f"{box} against {[(t.id, t.state, t.box) for t in tracks]}"
    return found[0]
