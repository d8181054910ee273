"""Tracks that a person or a program chose."""

import math

import numpy as np
import pytest
from staging import BLUE, RED, detected, film, id_on, make_scene, picture, walker

from olnt_ros import Box, InputError, create_tracker
from olnt_ros.trackers import State

WALK = film(lambda i: [(RED, walker(i))], 60)
EMPTY = picture([])


@pytest.mark.parametrize("name", ["fused", "olnt", "validation"])
@pytest.mark.parametrize("late", [0, 12])
def test_without_detections_a_chosen_track_is_exactly_its_tracker(name, late):
    frames = WALK[:20] + 25 * [EMPTY] + WALK[20:40]
    stamps = 5 + np.cumsum(np.random.default_rng(0).uniform(0.02, 0.06, len(frames)))
    box = (20.1, 90.3, 25.7, 44.2)
    alone = create_tracker(name, frames[0], box, stamp=stamps[0], seed=3)
    scene = make_scene(tracker=name, seed=3)
    for index, (frame, stamp) in enumerate(zip(frames, stamps)):
        expected = alone.update(frame, stamp) if index else alone.estimate
        scene.update(frame, stamp)
        if index == late:
            scene.select(box, stamps[0])
        if index >= late:
            (track,) = scene.tracks
            assert (track.box, track.confidence, track.state, track.angle) == (
                expected.box,
                expected.confidence,
                expected.state,
                expected.box_angle,
            )


def test_a_chosen_track_is_sought_until_it_is_dropped():
    scene = make_scene(fps=5, forget_after=1)
    scene.update(WALK[0])
    assert scene.select(walker(0), name="leader") == "leader"
    for frame in WALK[1:10] + 50 * [EMPTY]:
        (track,) = scene.update(frame)
        assert track.unseen <= 0.5 or not track.placed
    assert track.state is State.LOST and track.unseen == pytest.approx(10, abs=0.5)
    for index in range(50, 60):
        tracks = scene.update(WALK[index])
    assert id_on(tracks, walker(59)) == "leader"
    assert scene.drop("leader") and not scene.drop("leader")
    assert scene.update(WALK[59]) == []


def test_sending_a_name_again_moves_that_track():
    other, scene = Box(200, 20, 30, 30), make_scene()
    frame = picture([(RED, walker(0)), (BLUE, other)])
    scene.update(frame)
    scene.select(walker(0), name="leader")
    scene.select(other, name="leader")
    (track,) = scene.update(frame)
    assert (id_on([track], other), track.number) == ("leader", 1)


def test_a_name_that_is_a_number_never_clashes_with_an_id():
    scene = make_scene()
    scene.update(WALK[0])
    chosen = [scene.select(Box(40 * i, 5, 30, 30), name="" if i else "2") for i in range(3)]
    assert len(set(chosen)) == 3


def test_a_chosen_box_replaces_the_automatic_track_on_its_object():
    scene = make_scene()
    scene.update(WALK[0], None, detected(walker(0)))
    scene.select(walker(0), name="leader")
    for index in range(1, 20):
        tracks = scene.update(WALK[index], None, detected(walker(index)))
    assert [track.id for track in tracks] == ["leader"]


def test_detections_can_be_limited_to_correcting_chosen_tracks():
    scene = make_scene(start_tracks=False)
    scene.update(WALK[0])
    scene.select(walker(0).grown(0.8))
    for index in range(1, 30):
        found = detected(walker(index), Box(200, 20, 30, 30), label="person")
        (track,) = scene.update(WALK[index], None, found)
    assert track.box.overlap(walker(29)) > 0.85 and track.label == "person"


def test_a_chosen_track_is_not_taken_by_the_detection_of_what_hides_it():
    scene, cover = make_scene(start_tracks=False), walker(10).grown(1.2)
    scene.update(WALK[0])
    scene.select(walker(0))
    for frame in WALK[1:11]:
        scene.update(frame)
    for index in range(30):
        (track,) = scene.update(picture([(BLUE, cover)], index), None, detected(cover))
    assert not track.placed


@pytest.mark.parametrize(
    ("box", "reason"),
    [
        ((math.nan, 5, 20, 20), "not finite"),
        ((5, 5, 0, 0), "too small"),
        ((5, 5, 1, 1), "too small"),
        ((400, 5, 20, 20), "outside"),
        ((5, 5, 20), "four numbers"),
    ],
)
def test_a_bad_box_is_refused_and_leaves_the_named_track_alone(box, reason):
    scene = make_scene()
    scene.update(WALK[0])
    scene.select(walker(0), name="leader")
    with pytest.raises(InputError, match=reason):
        scene.select(box, name="leader")
    assert id_on(scene.tracks, walker(0)) == "leader"


def test_a_box_over_the_edge_is_clipped_and_the_whole_image_is_accepted():
    scene = make_scene()
    scene.update(WALK[0])
    scene.select((-10, -10, 40, 40))
    scene.select((0, 0, 320, 240))
    assert [track.box for track in scene.tracks] == [(0, 0, 30, 30), (0, 0, 320, 240)]
    assert len(scene.update(WALK[1])) == 2


def test_a_box_needs_a_frame_that_is_still_kept():
    scene = make_scene()
    with pytest.raises(InputError, match="no image"):
        scene.select(walker(0))
    for second in range(20):
        scene.update(WALK[0], 100.0 + second)
    with pytest.raises(InputError, match="no longer kept"):
        scene.select(walker(0), 100.0)


def test_a_box_on_a_large_frame_of_two_seconds_ago_is_caught_up():
    def box(index):
        return Box(100 + 12 * index, 400, 120, 200)

    scene, ground = make_scene(fps=15), np.full((1080, 1920, 3), 120, np.uint8)
    for index in range(31):
        frame = ground.copy()
        x, y, w, h = map(int, box(index))
        frame[y : y + h, x : x + w] = RED.repeat(5, 0).repeat(3, 1)[:h, :w]
        scene.update(frame, 10 + index / 15)
    scene.select(box(0), 10.0)
    assert id_on(scene.tracks, box(30), 0.7) == "1"
