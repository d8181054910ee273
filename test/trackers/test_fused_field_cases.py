"""Following one object through what goes wrong in the field, with the default tracker."""

import math

import cv2
import numpy as np
import pytest

from olnt_ros import Box, create_tracker
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import State

BACKGROUND = texture(480, 320, grain=14, seed=5)
NOISE = np.random.default_rng(0).integers(0, 7, (7, *BACKGROUND.shape), np.uint8)
RED, BLUE = (40, 50, 200), (200, 90, 30)
START = Box(100, 130, 36, 48)


@pytest.fixture(params=[RED, (70, 70, 70)], ids=["red", "grey"])
def look(request):
    return sprite(request.param)


def shot(*objects, seed=0):
    return cv2.add(render(BACKGROUND, objects), NOISE[seed % len(NOISE)])


def follow(frames, box=START, fps=30):
    frames = iter(frames)
    tracker = create_tracker("fused", next(frames), box, fps=fps)
    return [tracker.estimate, *map(tracker.update, frames)]


def assert_held(estimates, boxes, overlap=0.6):
    assert all(estimate.visible for estimate in estimates)
    assert min(e.box.overlap(box) for e, box in zip(estimates, boxes, strict=True)) > overlap


def assert_missed(estimates):
    assert not any(estimate.visible for estimate in estimates)
    assert max(estimate.confidence for estimate in estimates) < 0.5


@pytest.mark.parametrize("cover", [BLUE, (120, 125, 120)], ids=["blue", "like the background"])
def test_t1_hidden_behind_a_wall_and_seen_again(look, cover):
    wall = (texture(150, 200, cover, seed=9), Box(200, 60, 150, 200))
    boxes = [START.shifted(3 * n, 0) for n in range(110)]
    estimates = follow(shot((look, box), wall, seed=n) for n, box in enumerate(boxes))
    assert_held(estimates[:20], boxes[:20])
    assert_missed(estimates[34 + 15 : 71])  # wholly hidden from frame 34
    assert_held(estimates[95:], boxes[95:])


def test_t1_leaving_the_view_is_reported(look):
    boxes = [START.shifted(-4 * n, 0) for n in range(100)]
    estimates = follow(shot((look, box), seed=n) for n, box in enumerate(boxes))
    assert_missed(estimates[34 + 15 :])
    assert estimates[-1].state is State.LOST


@pytest.mark.parametrize("place", [(400, 30), (20, 250), (300, 240)])
@pytest.mark.parametrize("scale", [1.0, 1.25])
def test_t2_found_again_elsewhere_and_no_stranger_is_taken(look, place, scale):
    stranger = (sprite(RED, seed=7), Box(220, 40, 36, 48))
    back = Box(*place, START.w * scale, START.h * scale)
    frames = [shot((look, START), seed=n) for n in range(20)]
    frames += [shot(stranger, seed=n) for n in range(90)]
    frames += [shot(stranger, (look, back), seed=n) for n in range(75)]
    estimates = follow(frames)
    assert_missed(estimates[22:110])
    assert_held(estimates[-10:], 10 * [back])


@pytest.mark.parametrize("in_front", [False, True])
def test_t3_a_twin_passes(look, in_front):
    boxes = [START.shifted(2 * n, 0) for n in range(90)]
    twins = [START.shifted(220 - 3 * n, 14) for n in range(90)]
    pairs = [
        [(look, twin), (look, box)][:: -1 if in_front else 1] for box, twin in zip(boxes, twins)
    ]
    estimates = follow(shot(*pair, seed=n) for n, pair in enumerate(pairs))
    assert_held(estimates[65:], boxes[65:])


@pytest.mark.parametrize("gap", [50, 55, 200])
def test_t3_a_twin_standing_near_is_not_taken_while_the_object_is_away(look, gap):
    twin = (look, START.shifted(gap, 0))
    present = [n < 30 or n >= 90 for n in range(110)]
    frames = (shot(twin, *[(look, START)] * here, seed=n) for n, here in enumerate(present))
    estimates = follow(frames)
    assert_missed(estimates[31:90])
    assert_held(estimates[100:], 10 * [START])


@pytest.mark.parametrize("level", [0, 128, 255])
def test_t4_blank_frames(look, level):
    frames = [shot((look, START), seed=n) for n in range(15)]
    estimates = follow([*frames, *60 * [np.full_like(BACKGROUND, level)], *frames])
    assert_missed(estimates[15:75])
    assert estimates[74].state is State.LOST
    assert all(0.5 < estimate.box.size / START.size < 2 for estimate in estimates)
    assert all(np.isfinite(estimate.box).all() for estimate in estimates)
    assert_held(estimates[80:], 10 * [START])


def test_t5_a_fast_turn_with_blur(look):
    world = texture(1400, 320, grain=30, seed=6)
    place = Box(700, 130, 36, 48)
    lefts = np.cumsum([480] + 10 * [0] + [40, 75, 75, -20, -90, -90, -90, -90, -30] + 10 * [0])
    frames = [
        cv2.blur(render(world, [(look, place)]), (1 + 2 * int(abs(step) // 8), 1))[:, left:][
            :, :480
        ]
        for left, step in zip(lefts, np.diff(lefts, prepend=lefts[0]))
    ]
    boxes = [place.shifted(-left, 0) for left in lefts]
    estimates = follow(frames, boxes[0])
    near = [math.dist(e.box.centre, box.centre) < 20 for e, box in zip(estimates, boxes)]
    assert sum(near) >= len(near) - 2
    assert_held(estimates[-8:], boxes[-8:])


@pytest.mark.parametrize("gain", [0.4, 1.7])
def test_t5_an_exposure_jump(look, gain):
    boxes = [START.shifted(3 * n, n) for n in range(60)]
    frames = [shot((look, box), seed=n) for n, box in enumerate(boxes)]
    frames[20:] = [cv2.convertScaleAbs(frame, alpha=gain) for frame in frames[20:]]
    assert_held(follow(frames), boxes)


def test_size_and_aspect_are_followed(look):
    boxes = [Box.around(200, 160, 36 + 0.7 * n, 48 + 0.3 * n) for n in range(70)]
    estimates = follow((shot((look, box), seed=n) for n, box in enumerate(boxes)), boxes[0])
    assert_held(estimates, boxes, overlap=0.75)


def test_the_angle_is_followed(look):
    box = Box.around(240, 160, 40, 60)
    turns = [cv2.getRotationMatrix2D((239.5, 159.5), -2 * n, 1) for n in range(30)]
    estimates = follow((cv2.warpAffine(shot((look, box)), turn, (480, 320)) for turn in turns), box)
    assert estimates[-1].angle == pytest.approx(math.radians(58), abs=0.1)
    assert estimates[-1].box.w > estimates[-1].box.h and estimates[-1].box_angle == 0


def test_a_lasting_change_of_look_is_learned():
    before, after = sprite(RED), sprite((40, 110, 200), seed=3)
    boxes = [START.shifted(1.5 * n, 0) for n in range(150)]
    shares = np.clip((np.arange(150) - 20) / 25, 0, 1)
    looks = [cv2.addWeighted(before, 1 - share, after, share, 0) for share in shares]
    estimates = follow(shot(each, seed=n) for n, each in enumerate(zip(looks, boxes)))
    assert_held(estimates, boxes)
    assert estimates[-1].confidence > 0.9


def test_a_caller_that_steers_is_answered_with_the_objects_own_place(look):
    boxes = [START.shifted(2 * n, n) for n in range(40)]
    tracker = create_tracker("fused", shot((look, START)), START)
    for n, box in enumerate(boxes[1:], 1):
        frame = shot((look, box), seed=n)
        miss = 12 if n % 10 == 0 else 2  # too far for a glance, or near enough
        estimate = tracker.locate(frame, expected=box.shifted(miss, -1))
        assert estimate.visible and math.dist(estimate.box.centre, box.centre) < 1.5
        tracker.correct(box)
        tracker.learn(frame)
    assert not tracker.locate(shot(), expected=boxes[-1]).visible


def test_the_probability_map_shows_the_object():
    tracker = create_tracker("fused", shot((sprite(RED), START)), START)
    moved = START.shifted(5, 3)
    tracker.update(shot((sprite(RED), moved), seed=1))
    placed = tracker.probability_map()
    assert placed.resampled(moved.grown(0.9), 16, 16).mean() > 0.85
    assert placed.resampled(moved.shifted(0.9 * moved.w, 0).grown(0.7), 16, 16).mean() < 0.15


@pytest.mark.parametrize(
    "box", [(0, 0, 480, 320), (0, 0, 2, 2), (0, 100, 480, 2), (477, 0, 9, 320)]
)
def test_extreme_boxes_stay_finite(box):
    frames = [texture(480, 320, seed=n // 5) for n in range(25)]
    assert np.isfinite([estimate.box for estimate in follow(frames, box, fps=5)]).all()
