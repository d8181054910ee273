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


def follow(scene, script, count, detect=lambda index, boxes: detected(*boxes)):
    """The one published track of each frame, after the script's first object is chosen."""
    results = []
    for index in range(count):
        objects = script(index)
        boxes = [box for _, box in objects]
        scene.update(picture(objects, index), None, detect(index, boxes))
        if not index:
            scene.select(boxes[0], name="leader")
        (track,) = scene.tracks
        results.append(track)
    return results


def test_other_objects_are_followed_unpublished_and_can_be_chosen_by_id():
    scene, other = make_scene(start_tracks=False), Box(200, 20, 30, 30)
    for index in range(40):
        frame = picture([(RED, walker(index)), (BLUE, other)], index)
        tracks = scene.update(frame, None, detected(walker(index), other) if index < 10 else None)
        if index == 5:
            assert tracks == [] and len(scene.objects) == 2
            number = id_on(scene.objects, walker(5))
            assert scene.choose(number, "leader") == "leader"
    assert [(track.id, track.number, track.chosen) for track in tracks] == [
        ("leader", int(number), True)
    ]
    assert id_on(tracks, walker(39))
    assert scene.choose(id_on(scene.objects, other), "leader") == "leader"
    assert [id_on(scene.tracks, other)] == [track.id for track in scene.tracks]
    with pytest.raises(InputError, match="no track"):
        scene.choose("9")


def test_a_twin_that_was_in_view_with_the_chosen_object_is_not_taken_for_it():
    def script(index):
        twin = Box(250 - max(index - 40, 0) * 3, 96, 26, 44)
        return [(RED, walker(index))] * (index < 40) + [(RED, twin)]

    results = follow(make_scene(fps=15, start_tracks=False), script, 100)
    assert results[39].placed and not any(track.placed for track in results[48:])


def test_a_chosen_object_is_taken_back_wherever_it_returns():
    def script(index):
        own = [(RED, walker(index))] * (index < 20) + [(RED, Box(250, 170, 26, 44))] * (index > 50)
        return [*own, (BLUE, Box(70, 90, 26, 44))] if index > 30 else own

    results = follow(make_scene(fps=10, start_tracks=False), script, 56)
    assert not any(track.placed for track in results[25:51])
    assert id_on(results[-1:], Box(250, 170, 26, 44)) == "leader"


@pytest.mark.parametrize("silence", [[], None], ids=["empty reports", "no reports"])
def test_a_chosen_object_that_the_detector_stops_seeing_is_followed_by_its_tracker(silence):
    def detect(index, boxes):
        return detected(*boxes) if index < 10 else silence

    results = follow(
        make_scene(fps=10, start_tracks=False), lambda i: [(RED, walker(i))], 90, detect
    )
    assert all(id_on([results[i]], walker(i), 0.6) for i in range(90))


def test_a_chosen_part_does_not_grow_into_the_detected_whole():
    scene = make_scene(start_tracks=False)
    for index in range(30):
        head = Box(23 + 2 * index, 70, 20, 20)
        whole = Box(20 + 2 * index, 70, 26, 64)
        scene.update(picture([(RED, walker(index)), (BLUE, head)], index), None, detected(whole))
        if not index:
            scene.select(head)
    assert id_on(scene.tracks, head, 0.6)


def test_choosing_and_dropping_survive_the_replay_of_late_detections():
    scene, other = make_scene(), Box(200, 20, 30, 30)
    for index in range(40):
        scene.update(picture([(RED, walker(index)), (BLUE, other)], index), 5 + index / 30)
        if index == 15:
            scene.select(walker(15), name="leader")
            dropped = id_on(scene.tracks, other)
            scene.drop(dropped)
        if index >= 9:
            scene.add_detections(detected(walker(index - 9), other), 5 + (index - 9) / 30)
        if index >= 15:
            assert id_on(scene.tracks, walker(index)) == "leader"
            assert dropped not in [track.id for track in scene.tracks]
