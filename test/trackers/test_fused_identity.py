"""Field case T6: the chosen person walks out and strangers stay."""

import cv2
import numpy as np
import pytest
from robot_world import Person, Robot, stranger

from olnt_ros import Box, create_tracker
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import State

BACKGROUND = texture(480, 320, grain=14, seed=5)
TROUSERS = (50, 45, 40)


def person(shirt, seed):
    return np.vstack([sprite(shirt, seed=seed), sprite(TROUSERS, seed=seed + 1)])


def follow(frames, box, fps):
    frames = iter(frames)
    tracker = create_tracker("fused", next(frames), box, fps=fps)
    return [tracker.estimate, *map(tracker.update, frames)]


def test_on_real_video_no_stranger_is_taken_for_a_person_who_has_left(data):
    folder = data / "multi" / "PETS09-S2L1"
    source, labels = open_source(folder / "video.mp4"), read_labels(folder / "gt.txt")
    estimates = follow((record.frame for record in source), (632, 241, 42, 82), source.fps)
    assert all(estimate.visible for estimate in estimates[:20])
    assert not any(estimate.visible for estimate in estimates[152:223])
    # The same man walks back in at frame 224. The labels give him a new id.
    man = labels.only(np.isin(labels.ids, (19, 1)))
    pairs = ((estimates[frame - 1], Box(*box)) for frame, box in zip(man.frames, man.boxes))
    wrong = [estimate.visible and estimate.box.overlap(box) < 0.1 for estimate, box in pairs]
    assert np.mean(wrong) < 0.05


@pytest.mark.parametrize("grey", [False, True], ids=["colour", "grey"])
@pytest.mark.parametrize("shirt", [(40, 50, 200), (50, 70, 170)], ids=["same shirt", "similar"])
def test_strangers_who_walk_where_the_person_left_are_not_taken(shirt, grey):
    def shot(n):
        people = [
            (person(shirt, 10), Box(260 + 170 * np.sin(n / 40 - 1), 110, 30, 72)),
            (person(shirt, 20), Box(60 + 1.5 * n, 210 - 0.3 * n, 30, 72)),
            (person((40, 50, 200), 0), Box(300 + 3 * n, 120, 30, 72)),  # gone at frame 60
        ]
        frame = render(BACKGROUND, people)
        return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if grey else frame

    estimates = follow(map(shot, range(250)), Box(300, 120, 30, 72), 30)
    assert all(estimate.visible for estimate in estimates[:48])
    assert not any(estimate.visible for estimate in estimates[70:])
    assert estimates[-1].state is State.LOST


def test_an_object_that_stands_still_is_taken_back_after_something_has_covered_it():
    box, look, lorry = Box(200, 120, 30, 72), person((40, 50, 200), 0), texture(120, 120, seed=9)
    frames = (
        render(BACKGROUND, [(look, box), (lorry, Box(4 * n - 120, 100, 120, 120))])
        for n in range(170)
    )
    estimates = follow(frames, box, 30)
    assert not any(estimate.visible for estimate in estimates[68:80])
    assert all(e.visible and e.box.overlap(box) > 0.7 for e in estimates[120:])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("distance", "speed"), [(2, 1.0), (2.5, 0.67)])
def test_a_standing_person_is_taken_back_after_a_stranger_has_crossed(distance, speed, seed):
    robot, chosen = Robot(), Person(3, 0)
    box = robot.sees(chosen)[0]
    tracker = create_tracker("fused", robot.film([chosen])[0], box, seed=seed)
    for n in range(round(90 / speed)):
        passer = stranger(distance, 1.5 - speed * n / 30)
        estimate = tracker.update(robot.film([chosen, passer], n)[0])
    assert estimate.visible and estimate.box.overlap(box) > 0.6


@pytest.mark.parametrize("gain", [0.6, 1.0, 1.5])
def test_an_object_that_stands_still_is_kept_when_the_light_changes(gain):
    box = Box(200, 120, 30, 72)
    frame = render(BACKGROUND, [(person((40, 50, 200), 0), box)])
    gains = np.interp(range(300), [30, 60], [1, gain])
    estimates = follow((cv2.convertScaleAbs(frame, alpha=each) for each in gains), box, 30)
    assert all(e.visible and e.box.overlap(box) > 0.8 for e in estimates)
