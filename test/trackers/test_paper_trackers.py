"""The `olnt` and `validation` trackers on rendered scenes."""

import math
import sys

import cv2
import numpy as np
import pytest

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.maps import Owner, PlacedMap
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import State, create_tracker

BACKGROUND = texture(320, 240)
RED, BLUE = sprite((40, 50, 200)), sprite((200, 90, 30), seed=2)
START = Box(60, 90, 36, 48)

both = pytest.mark.parametrize("name", ["olnt", "validation"])


def scene(box, *others):
    return render(BACKGROUND, [(RED, box), *others])


def settled(name, box=START, **options):
    tracker = create_tracker(name, scene(box), box, **options)
    for _ in range(8):
        tracker.update(scene(box))
    return tracker


def mask_of(box, owner):
    values = render(np.zeros((240, 320), np.uint8), [(np.full((1, 1), owner, np.uint8), box)])
    return PlacedMap(values, Box(0, 0, 320, 240))


@both
@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("first", [Box(60, 90, 12, 14), START, Box(40, 60, 90, 100)])
def test_follows_an_object_of_any_size_in_colour_or_grey(name, grey, first):
    boxes = [first.shifted(2 * n, n) for n in range(30)]
    look = sprite((20, 20, 90))
    frames = [render(BACKGROUND, [(look, box)], noise=2, seed=n) for n, box in enumerate(boxes)]
    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if grey else frame for frame in frames]
    tracker = create_tracker(name, frames[0], first)
    for frame, box in zip(frames[1:], boxes[1:]):
        estimate = tracker.update(frame)
        assert estimate.visible and estimate.box.overlap(box) > 0.7


@both
@pytest.mark.parametrize("factor", [0.7, 1.5])
def test_follows_a_change_of_scale(name, factor):
    tracker = settled(name)
    for n in range(100):
        estimate = tracker.update(scene(START.grown(factor ** min(n / 70, 1))))
    assert estimate.box.size == pytest.approx(factor * START.size, rel=0.1)


@both
def test_the_same_seed_gives_the_same_track_and_similarity_changes_nothing(name):
    def track(seed, ask):
        tracker = create_tracker(name, scene(START), START, seed=seed)
        for n in range(15):
            frame = render(BACKGROUND, [(RED, START.shifted(3 * n, 0))], noise=9, seed=n)
            if ask:
                tracker.map_around(frame, START)
                tracker.probability_map()
            yield tracker.update(frame)

    assert list(track(1, False)) == list(track(1, True)) != list(track(2, False))


@both
@pytest.mark.parametrize("fps", [10, 60])
@pytest.mark.parametrize("empty", [BACKGROUND, 0 * BACKGROUND, 0 * BACKGROUND + 255])
def test_a_vanished_object_is_occluded_then_lost_then_found_nearby(name, fps, empty):
    tracker = settled(name, fps=fps)
    states = [tracker.update(empty).state for _ in range(int(1.5 * fps))]
    assert set(states[: int(0.9 * fps)]) == {State.OCCLUDED} and states[-1] is State.LOST
    assert tracker.estimate.box.overlap(START) > 0.8 and tracker.estimate.confidence < 0.6
    there = START.shifted(50, 10)
    for _ in range(90):
        estimate = tracker.update(scene(there))
    assert estimate.visible and estimate.box.overlap(there) > 0.7


@both
def test_an_object_that_leaves_the_image_is_reported(name):
    tracker = settled(name)
    for n in range(50):
        estimate = tracker.update(scene(START.shifted(-3 * n, 0)))
    assert not estimate.visible and estimate.box.clipped(320, 240).area > 0


@both
def test_keeps_its_size_behind_a_partial_occluder(name):
    tracker, pole = settled(name), (BLUE, Box(50, 60, 26, 110))
    for _ in range(20):
        estimate = tracker.update(scene(START, pole))
    assert estimate.visible and 0.2 < estimate.confidence < 0.9
    assert estimate.box.w == pytest.approx(START.w, rel=0.15)
    for _ in range(10):
        estimate = tracker.update(scene(START))
    assert estimate.box.overlap(START) > 0.85


@both
def test_pixels_of_others_neither_attract_nor_repel(name):
    tracker, twin = settled(name), START.shifted(20, 0)
    frame, mask = scene(START, (RED, twin)), mask_of(twin, Owner.OTHERS)
    for _ in range(15):
        estimate = tracker.locate(frame, mask=mask)
        tracker.learn(frame, mask)
    assert estimate.visible and estimate.box.overlap(START) > 0.85
    assert not tracker.locate(frame, mask=mask_of(START.grown(5), Owner.OTHERS)).visible


@both
def test_background_pixels_are_not_the_objects(name):
    tracker, corner = settled(name), Box(60, 90, 12, 12)
    tracker.locate(scene(START), mask=mask_of(corner, Owner.BACKGROUND))
    assert tracker.probability_map().resampled(corner.grown(0.6), 4, 4).max() == 0


@both
def test_looks_only_where_expected(name):
    tracker, far = settled(name), Box(240, 150, 36, 48)
    assert not tracker.locate(scene(START), expected=far).visible
    estimate = tracker.locate(scene(far), expected=far.shifted(5, -4))
    assert estimate.visible and estimate.box.overlap(far) > 0.8


@both
def test_carries_on_from_a_correction(name):
    tracker, far = settled(name), Box(220, 150, 54, 60)
    tracker.locate(scene(far))
    tracker.correct(far)
    tracker.learn(scene(far))
    for _ in range(10):
        estimate = tracker.update(scene(far))
        assert estimate.visible and estimate.box.overlap(far) > 0.85


@both
def test_the_map_shows_the_object(name):
    placed = settled(name).probability_map()
    assert (
        placed.values.dtype == np.float32 and 0 <= placed.values.min() <= placed.values.max() <= 1
    )
    assert placed.resampled(START.grown(0.8), 16, 16).mean() > 0.8
    assert placed.resampled(Box(100, 90, 10, 48), 8, 8).mean() < 0.2


@both
def test_a_new_resolution_rescales_the_track(name):
    tracker = settled(name)
    for _ in range(3):
        estimate = tracker.update(cv2.resize(scene(START), (960, 480)))
        assert estimate.visible and estimate.box.overlap(START.rescaled(3, 2)) > 0.85


@both
@pytest.mark.parametrize("box", [(0, 0, 320, 240), (318, 238, 2, 2), (0, 100, 320, 2)])
@pytest.mark.parametrize("owner", list(Owner))
def test_extreme_boxes_masks_and_stamps_give_finite_answers(name, box, owner):
    mask = mask_of(Box(0, 0, 320, 240), owner)
    tracker = create_tracker(name, BACKGROUND, box, stamp=0.0, mask=mask)
    frames = [BACKGROUND, 0 * BACKGROUND, BACKGROUND[:8, :8], scene(START)] * 2
    for frame, stamp in zip(frames, [1e-9, 1e-9, 1.0, 1e9, 0.0, 0.5, 1.0, 1.1]):
        estimate = tracker.locate(frame, stamp, mask)
        tracker.learn(frame, mask)
        assert np.isfinite(estimate.box).all() and min(estimate.box[2:]) > 0
        assert 0 <= estimate.confidence <= 1
        assert np.isfinite(tracker.probability_map().values).all()


@both
def test_keeps_no_reference_to_a_frame(name):
    tracker, frame = settled(name), scene(START)
    references = sys.getrefcount(frame)
    tracker.update(frame)
    assert sys.getrefcount(frame) == references


@pytest.mark.parametrize("short", [0.0, 0.2, 0.4])
@pytest.mark.parametrize("first", [Box(100, 80, 24, 60), Box(90, 70, 120, 80)])
def test_olnt_reproduces_table_1(short, first):
    tracker = create_tracker("olnt", scene(first), first.grown(1 - short))
    for n in range(1, 31):
        box = tracker.update(scene(first.shifted(2 * n, n))).box
        assert n < 4 or box[2:] == pytest.approx(first[2:], rel=0.05)


def test_olnt_follows_its_history_behind_another_object():
    tracker = create_tracker("olnt", scene(START), START)
    wall = Box(150, 40, 50, 160)
    states = set()
    for n in range(1, 55):
        box = START.shifted(3 * n, 0)
        frame, mask = scene(box, (BLUE, wall)), mask_of(wall, Owner.OTHERS)
        estimate = tracker.locate(frame, mask=mask)
        tracker.learn(frame, mask)
        states.add(estimate.state)
        assert estimate.box.overlap(box) > 0.3
    assert states == {State.TRACKED, State.OCCLUDED} and estimate.visible


@pytest.mark.parametrize("policy", ["forward", "backward", "adaptive"])
def test_validation_reports_the_angle_from_x_towards_y(policy):
    tracker = settled("validation", policy=policy)
    for degrees in range(41):
        turn = cv2.getRotationMatrix2D(START.centre, -degrees, 1)  # OpenCV's turn the other way
        estimate = tracker.update(cv2.warpAffine(scene(START), turn, (320, 240)))
    assert math.degrees(estimate.angle) == pytest.approx(40, abs=5)
    assert estimate.box_angle == estimate.angle


def test_validation_outlasts_a_jump_in_exposure():
    tracker = settled("validation")
    for n in range(10):
        box = START.shifted(2 * n, 0)
        estimate = tracker.update(scene(box) // 3)
        assert estimate.visible and estimate.box.overlap(box) > 0.8


def test_validation_refuses_an_unknown_policy():
    with pytest.raises(InputError, match=r"'sideways'.*forward, backward, adaptive"):
        settled("validation", policy="sideways")
