"""Detections of whole objects: late, slow, flickering, classed or bad."""

import math

import cv2
import numpy as np
import pytest
from staging import (
    BLUE,
    RED,
    detected,
    film,
    foreground,
    id_on,
    ids,
    make_scene,
    picture,
    placed,
    walker,
)

from olnt_ros import Box, Detection
from olnt_ros.synthetic import texture

WALK = film(lambda i: [(RED, walker(i))], 100)


def stamp(index):
    return 100 + index / 30


@pytest.mark.parametrize(("every", "late"), [(1, 9), (15, 0), (15, 15)])
def test_late_or_slow_detections_give_one_track_at_camera_rate(every, late):
    scene, results = make_scene(), []
    for index, frame in enumerate(WALK):
        scene.update(frame, stamp(index))
        if (made := index - late) >= 0 and made % every == 0:
            scene.add_detections(detected(walker(made)), stamp(made))
        results.append(scene.tracks)
    assert {id_on(results[i], walker(i), 0.75) for i in range(late, 100)} == ids(results) == {"1"}


def test_late_detections_correct_a_wrong_box_without_overshoot():
    scene = make_scene()
    scene.update(WALK[0], stamp(0), detected(walker(0).grown(1.3).shifted(0, 6)))
    for index in range(1, 60):
        scene.update(WALK[index], stamp(index))
        if index > 9:
            scene.add_detections(detected(walker(index - 9)), stamp(index - 9))
    assert id_on(scene.tracks, walker(59), 0.85) == "1"


def test_detections_older_than_the_history_are_left_out():
    scene = make_scene()
    scene.update(WALK[0], 100.0)
    scene.add_detections(detected(walker(0)), 50.0)
    assert scene.tracks == []


def test_late_motion_blobs_start_and_keep_a_track():
    scene = make_scene()
    for index, frame in enumerate(WALK):
        scene.update(frame, stamp(index))
        if index >= 6 and index % 3 == 0:
            box = walker(index - 6)
            scene.add_detections(detected(box), stamp(index - 6), foreground(box))
    assert [id_on(scene.tracks, walker(99), 0.75)] == [track.id for track in scene.tracks] == ["1"]


def test_flickering_and_jittery_detections_become_a_smooth_track():
    random, scene, errors = np.random.default_rng(0), make_scene(), []
    for index, frame in enumerate(WALK):
        box = walker(index).shifted(*random.normal(0, 3, 2))
        tracks = scene.update(frame, None, detected(box) if index % 7 in (0, 1, 4) else [])
        assert [track.id for track in tracks] == ["1"]
        assert index < 20 or tracks[0].placed
        errors.append(math.dist(tracks[0].box.centre, walker(index).centre))
    assert np.mean(errors[10:]) < 2.5  # the detections' own is 3.8


def test_tracks_go_on_when_the_detector_dies():
    scene = make_scene()
    for index, frame in enumerate(WALK):
        tracks = scene.update(frame, None, detected(walker(index)) if index < 5 else None)
        assert id_on(tracks, walker(index), 0.6) == "1"


def test_a_standing_object_outlives_its_detector_but_a_single_box_on_a_wall_does_not():
    scene, wall = make_scene(fps=5), Box(200, 20, 30, 60)
    for index in range(80):
        found = detected(walker(0), *[wall] * (index == 9)) if index < 10 else None
        tracks = scene.update(WALK[0], None, found)
    assert [track.id for track in placed(tracks)] == ["1"]


def test_the_tracker_follows_a_change_of_size_between_rare_detections():
    def box(index):
        return Box.around(120 + index, 120, 30, 44).grown(1.012**index)

    world, scene = texture(500, 240, seed=5), make_scene()
    for index in range(70):
        frame = picture([(RED, box(index))], index, world[:, 2 * index : 2 * index + 320])
        tracks = scene.update(frame, None, None if index else detected(box(0)))
    assert id_on(tracks, box(69), 0.65) == "1"


@pytest.mark.parametrize("score", [0.6, 0.99])
@pytest.mark.parametrize("every", [1, 15])
@pytest.mark.parametrize("false", [Box(200, 20, 45, 110), walker(15)], ids=["wall", "mover"])
def test_an_empty_report_is_a_miss(score, every, false):
    scene = make_scene()
    for index, frame in enumerate(WALK[:60]):
        found = detected(false, score=score) if index == 15 else []
        tracks = scene.update(frame, None, None if index % every else found)
        assert index < 45 or not tracks


def test_a_track_that_the_detector_stops_reporting_is_lost_and_then_taken_back():
    scene, results = make_scene(fps=10), []
    for index, frame in enumerate(WALK):
        results.append(
            scene.update(frame, None, [] if 20 < index < 80 else detected(walker(index)))
        )
    assert not placed(results[79])
    assert {id_on(results[i], walker(i)) for i in (20, 85)} == ids(results) == {"1"}


@pytest.mark.parametrize("swapping", [False, True])
def test_an_object_that_is_reported_under_two_classes_has_one_id(swapping):
    scene, results = make_scene(), []
    for index, frame in enumerate(WALK[:40]):
        scores = (0.64, 0.72) if swapping and index % 3 == 1 else (0.72, 0.64)
        boxes = walker(index), walker(index).shifted(1, -1).grown(1.05)
        results.append(
            scene.update(frame, None, list(map(Detection, boxes, scores, ("car", "truck"))))
        )
    assert ids(results) == {"1"} and results[-1][0].label == "car"


def test_objects_of_two_classes_that_overlap_have_an_id_each():
    scene = make_scene()
    for index in range(20):
        rider, bicycle = walker(index), Box(10 + 2 * index, 110, 46, 34)
        found = detected(rider, label="person") + detected(bicycle, label="bicycle")
        tracks = scene.update(picture([(BLUE, bicycle), (RED, rider)], index), None, found)
    assert sorted(track.label for track in placed(tracks)) == ["bicycle", "person"]


def test_a_detector_with_low_scores_throughout_gives_steady_tracks():
    scene = make_scene(start_score=0.25)
    for index, frame in enumerate(WALK[:60]):
        tracks = scene.update(frame, None, detected(walker(index), score=0.3) if index % 9 else [])
        assert index < 30 or id_on(tracks, walker(index)) == "1"


def test_a_box_that_overhangs_the_image_keeps_its_size():
    box = Box(-10, 90, 26, 44)
    assert make_scene().update(picture([(RED, box)]), None, detected(box))[0].box == box


def test_an_object_that_outruns_its_own_size_each_frame_is_one_track():
    scene, results = make_scene(fps=10), []
    for index in range(12):
        box = Box(5 + 25 * index, 90, 16, 30)
        results.append(scene.update(picture([(RED, box)], index), None, detected(box)))
    assert [id_on(results[-1], box)] == list(ids(results)) == ["1"]


def test_two_reports_for_one_frame_add_up():
    scene, other = make_scene(), Box(200, 20, 30, 30)
    for index in range(10):
        scene.update(picture([(RED, walker(index)), (BLUE, other)], index), stamp(index))
        scene.add_detections(detected(walker(index)), stamp(index))
        scene.add_detections(detected(other, score=0.99), stamp(index))
    assert [id_on(scene.tracks, box) for box in (walker(9), other)] == ["1", "2"]
    assert len(scene.tracks) == 2


def test_a_report_that_a_newer_one_has_overtaken_is_left_out():
    scene = make_scene()
    for index in range(5):
        scene.update(WALK[index], stamp(index), detected(walker(index)))
    before = scene.tracks
    scene.add_detections(detected(Box(200, 20, 30, 30)), stamp(1))
    assert scene.tracks == before


def test_a_standing_object_keeps_its_id_while_the_camera_looks_away_for_three_seconds():
    world, scene, results = texture(900, 240, seed=5), make_scene(fps=15), []
    for index in range(90):
        pan = 16 * (min(max(index - 10, 0), 25) - min(max(index - 50, 0), 25))
        box = Box(150 - pan, 90, 26, 44)
        frame = picture([(RED, box)], index, world[:, pan : pan + 320])
        results.append(scene.update(frame, None, detected(box) if box.x > 0 else []))
    assert not placed(results[45])
    assert [id_on(results[-1], box)] == list(ids(results)) == ["1"]


def test_a_hidden_object_keeps_its_id_while_the_camera_zooms_and_rolls():
    scene, results, box = make_scene(), [], Box(210, 100, 20, 34)
    for index in range(60):
        step = min(max(index - 15, 0), 25)
        matrix = cv2.getRotationMatrix2D((160, 120), 1.2 * step, 1.018**step)
        hidden = 12 < index < 45
        frame = cv2.warpAffine(picture([] if hidden else [(RED, box)]), matrix, (320, 240))
        now = Box.around(*matrix @ (*box.centre, 1), box.w, box.h).grown(1.018**step)
        results.append(scene.update(frame, None, [] if hidden else detected(now)))
    assert results[44][0].box.overlap(now) > 0.6
    assert [id_on(results[-1], now)] == list(ids(results)) == ["1"]


def test_no_detections_give_no_tracks():
    scene = make_scene()
    assert [scene.update(frame, None, []) for frame in WALK[:3]] == [[], [], []]


def test_one_false_detection_does_not_last():
    scene = make_scene()
    for index, frame in enumerate(WALK[:30]):
        false = [Box(200, 20, 30, 30)] * (index == 5)
        tracks = scene.update(frame, None, detected(walker(index), *false))
    assert [track.id for track in tracks] == ["1"]


def test_a_track_keeps_its_class_through_a_few_wrong_ones():
    scene = make_scene()
    for index, frame in enumerate(WALK[:30]):
        label = "dog" if index % 5 == 4 else "person"
        (track,) = scene.update(frame, None, detected(walker(index), label=label))
        assert (track.id, track.label) == ("1", "person")


def test_other_classes_are_filtered_out():
    scene = make_scene(classes=" traffic light , person")
    boxes = {"person": walker(0), "car": Box(100, 9, 30, 30), "traffic light": Box(200, 9, 30, 30)}
    tracks = scene.update(WALK[0], None, [Detection(b, 0.9, name) for name, b in boxes.items()])
    assert sorted(track.label for track in tracks) == ["person", "traffic light"]


def test_weak_detections_extend_a_track_but_start_none():
    scene, other = make_scene(), Box(200, 20, 30, 30)
    for index, frame in enumerate(WALK[:60]):
        own = detected(walker(index).grown(1.25), score=0.2) if index else detected(walker(0))
        tracks = scene.update(frame, None, own + detected(other, score=0.3))
    assert [id_on(tracks, walker(59).grown(1.25), 0.85)] == [track.id for track in tracks]


def test_a_detection_that_scores_lower_than_the_rest_still_starts_a_track():
    scene, other = make_scene(), Box(200, 20, 30, 30)
    for index in range(30):
        frame = picture([(RED, walker(index)), (BLUE, other)], index)
        tracks = scene.update(frame, None, detected(walker(index)) + detected(other, score=0.55))
    assert id_on(tracks, other) == "2"


def test_bad_detections_are_clipped_or_skipped():
    nonsense = [(math.nan, 0, 9, 9), (5, 5, 0, 0), (5, 5, 1, 1), (900, 0, 9, 9), (5, 5, -9, 9)]
    bad = [*detected(*(Box(*box) for box in nonsense)), Detection(walker(0), math.nan)]
    scene = make_scene()
    (track,) = scene.update(WALK[0], None, bad + detected(Box(-1e9, -1e9, 3e9, 3e9)))
    assert track.box == (0, 0, 320, 240)
    assert len(scene.update(WALK[1], None, bad)) == 1


def test_a_hidden_object_keeps_its_id_while_the_camera_turns():
    world, scene, results = texture(700, 240, seed=5), make_scene(), []
    for index in range(75):
        pan = 6 * min(max(index - 25, 0), 30)
        boxes = [Box(230 - pan, 90, 26, 44)] * (not 20 < index < 60)
        frame = picture([(RED, box) for box in boxes], index, world[:, pan : pan + 320])
        results.append(scene.update(frame, None, detected(*boxes)))
    assert [id_on(results[-1], boxes[0])] == list(ids(results)) == ["1"]


def test_ids_last_on_a_moving_camera_with_slow_detections():
    world, scene, results = texture(700, 240, seed=5), make_scene(), []

    def boxes(index):
        pan = round(150 + 140 * math.sin(index / 25) * index / 100)
        return pan, [Box(260 + index - pan, 70, 26, 44), Box(400 - index - pan, 95, 26, 44)]

    for index in range(90):
        pan, pair = boxes(index)
        frame = picture(zip([RED, BLUE], pair), index, world[:, pan : pan + 320])
        results.append(scene.update(frame, None, detected(*pair) if index % 10 == 0 else None))
    assert all([id_on(results[i], b) for b in boxes(i)[1]] == ["1", "2"] for i in (5, 45, 88))
    assert ids(results) == {"1", "2"}
