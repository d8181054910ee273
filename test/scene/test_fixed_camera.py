"""The motion detector and the scene together, on what goes wrong in front of a fixed camera."""

import math

import cv2
import numpy as np
import pytest
from staging import (
    BLUE,
    GROUND,
    RED,
    YELLOW,
    detected,
    film,
    foreground,
    from_motion,
    id_on,
    ids,
    make_scene,
    picture,
    placed,
    walker,
)

from olnt_ros import Box
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.synthetic import sprite, texture
from olnt_ros.trackers import State


def entering(index, speed=3.0, y=90):
    """Out of view for the first ten frames."""
    return Box(-26 + speed * (index - 10), y, 26, 44)


@pytest.mark.parametrize("tracker", ["fused", "olnt", "validation"])
def test_an_object_gets_one_id_and_its_track_ends_when_it_leaves(tracker):
    results = from_motion(film(lambda i: [(RED, entering(i, 5))], 105), tracker=tracker)
    assert {id_on(results[i], entering(i, 5), 0.7) for i in range(22, 70)} == ids(results) == {"1"}
    assert results[60][0].velocity == pytest.approx((75, 0), abs=8)
    assert not placed(results[88])
    assert not results[-1]


def test_an_object_in_the_first_frame_is_tracked_once_it_moves_and_leaves_no_ghost():
    def box(index):
        return walker(max(index - 15, 0), 3)

    results = from_motion(film(lambda i: [(RED, box(i))], 100))
    assert not ids(results[:15])
    assert len({id_on(results[i], box(i)) for i in range(40, 100)}) == 1
    assert all(len(placed(tracks)) == 1 for tracks in results[40:])


@pytest.mark.parametrize(
    "gain",
    [lambda i: 0.55 if i > 45 else 1, lambda i: 1.5 if i > 45 else 1, lambda i: 1 - i / 250],
    ids=["lights off", "exposure", "cloud"],
)
def test_a_change_of_light_starts_no_track_and_ends_none(gain):
    frames = film(lambda i: [(RED, entering(i))], 100)
    results = from_motion(cv2.convertScaleAbs(f, alpha=gain(i)) for i, f in enumerate(frames))
    assert {id_on(results[i], entering(i)) for i in range(30, 100)} == ids(results) == {"1"}


def test_a_box_leaves_out_the_shadow():
    def frame(index):
        box, ground = entering(index), GROUND.copy()
        shadow = np.s_[120:134, max(int(box.x) - 40, 0) : max(int(box.x), 0)]
        ground[shadow] = ground[shadow] * 0.65
        return picture([(RED, box)], index, ground)

    results = from_motion(map(frame, range(90)))
    assert {id_on(results[i], entering(i), 0.7) for i in range(50, 90)} == ids(results) == {"1"}


def swaying(index):
    leaves = texture(60, 50, (40, 140, 40), grain=4, contrast=40)
    return picture([(leaves, Box(200 + 3 * math.sin(index), 20, 60, 50))], index)


def screen(index):
    programme = sprite((60 + 37 * index % 150, 200 - 53 * index % 150, 120), index)
    return picture([(programme, Box(200, 20, 60, 45))], index)


def shaking(index):
    shift = np.random.default_rng(index).integers(-2, 3, 2)
    return picture([], index, np.roll(GROUND, shift, (0, 1)))


@pytest.mark.parametrize("frame", [swaying, screen, shaking])
def test_change_that_goes_nowhere_starts_no_track(frame):
    assert not ids(from_motion(map(frame, range(120))))


def test_an_object_that_stops_for_a_minute_keeps_its_id_and_leaves_no_ghost():
    def box(index):
        return entering(min(index, 30) + max(index - 330, 0), 6)

    results = from_motion((picture([(RED, box(i))], i) for i in range(360)), fps=5)
    assert {id_on(results[i], box(i)) for i in range(20, 360)} == ids(results) == {"1"}
    assert results[320][0].state is State.TRACKED


@pytest.mark.parametrize("second", [BLUE, RED], ids=["unlike", "alike"])
@pytest.mark.parametrize("upright", [True, False])
def test_two_objects_cross_and_keep_their_ids(second, upright):
    def boxes(index):
        pair = entering(index), Box(320 - 3 * (index - 10), 98, 26, 44)
        return pair if upright else [Box(b.y, b.x, b.h, b.w) for b in pair]

    ground = GROUND if upright else np.ascontiguousarray(GROUND.transpose(1, 0, 2))
    results = from_motion(picture(zip([RED, second], boxes(i)), i, ground) for i in range(110))
    before, after = ([id_on(results[i], box) for box in boxes(i)] for i in (40, 100))
    assert before == after
    assert ids(results) == {"1", "2"}
    assert all(len(placed(tracks)) == 2 for tracks in results[40:100])


def test_two_objects_meet_wait_and_turn_back_with_their_own_ids():
    def boxes(index):
        step = min(index, 65) - max(index - 85, 0)
        return entering(step), Box(320 - 3 * (step - 10), 98, 26, 44)

    results = from_motion(film(lambda i: zip([RED, BLUE], boxes(i)), 120))
    before, during, after = ([id_on(results[i], b) for b in boxes(i)] for i in (40, 80, 115))
    assert before == during == after
    assert ids(results) == {"1", "2"}


def test_an_object_split_by_a_pole_is_one_track():
    def car(index):
        return Box(-70 + 3 * (index - 10), 100, 70, 30)

    pole = (texture(8, 8, (200, 200, 200)), Box(150, 0, 14, 240))
    results = from_motion(film(lambda i: [(RED, car(i)), pole], 110))
    assert {id_on(results[i], car(i)) for i in range(40, 110)} == ids(results) == {"1"}


def test_a_pair_that_was_one_blob_is_two_tracks_once_a_gap_travels_with_it():
    def pair(index):
        first = entering(index)
        return first, first.shifted(0, 44 + 5 * (index > 50))

    results = from_motion(film(lambda i: zip([RED, BLUE], pair(i)), 70))
    assert len(placed(results[50])) == 1
    assert len({id_on(results[-1], box, 0.7) for box in pair(69)}) == 2


def test_an_object_that_the_detector_stops_seeing_is_followed_by_its_tracker():
    scene, speck = make_scene(fps=15), Box(300, 10, 8, 8)
    for index, frame in enumerate(film(lambda i: [(RED, walker(i, 3))], 70)):
        blobs = [speck] + [walker(index, 3)] * (index < 40)
        tracks = scene.update(frame, None, detected(*blobs, score=1.0), foreground(*blobs))
    assert [track.state for track in tracks if track.id == "1"] == [State.TRACKED]
    assert id_on(tracks, walker(69, 3), 0.7) == "1"


def test_an_object_that_stops_half_out_of_view_keeps_its_track():
    def box(index):
        return entering(min(index, 68), 5.7)

    results = from_motion(film(lambda i: [(RED, box(i))], 110))
    assert {id_on(tracks, box(99).clipped(320, 240)) for tracks in results[95:]} == {"1"}


def test_a_hidden_object_coasts_briefly_then_is_lost_and_gets_its_id_back():
    wall = (texture(48, 48, (200, 200, 200)), Box(110, 60, 110, 110))
    results = from_motion(film(lambda i: [(RED, entering(i)), wall], 115))
    hidden = [tracks[0] for tracks in results[30:] if tracks[0].unseen]
    assert all(track.placed == (track.unseen <= 0.5) for track in hidden)
    scores = [track.confidence for track in hidden if track.placed]
    assert len(scores) > 3 and scores == sorted(scores, reverse=True) and scores[-1] < 0.5
    assert State.LOST in {track.state for track in hidden}
    assert {id_on(results[i], entering(i)) for i in (35, 112)} == ids(results) == {"1"}


def test_an_object_behind_another_track_keeps_its_place_for_longer():
    def boxes(index):
        return entering(index), Box(320 - 3 * (min(index, 75) - 10), 70, 100, 90)

    results = from_motion(film(lambda i: zip([RED, BLUE], boxes(i)), 115))
    small = id_on(results[35], boxes(35)[0])
    own = [track for tracks in results[35:] for track in tracks if track.id == small]
    assert max(track.unseen for track in own) > 1
    assert all(track.placed for track in own)
    assert id_on(results[112], boxes(112)[0]) == small


def test_nothing_starts_in_an_ignored_region_but_a_track_may_cross_it():
    def script(index):
        inside = Box(150, 150 + 30 * math.sin(index / 8), 20, 30)
        return [(RED, entering(index, y=30))] + [(BLUE, inside)] * (index > 10)

    ignoring = DetectorSettings(ignore_polygons="0.35,0 0.7,0 0.7,1 0.35,1")
    results = from_motion(film(script, 110), detector_settings=ignoring)
    assert {id_on(results[i], entering(i, y=30)) for i in range(30, 110)} == ids(results) == {"1"}


def test_a_bumped_camera_starts_no_track_and_the_object_is_followed_after():
    def frame(index):
        return np.roll(picture([(RED, entering(index))], index), 14 * (index > 45), 0)

    results = from_motion(map(frame, range(110)))
    assert id_on(results[-1], entering(109).shifted(0, 14)) == "1"
    assert ids(results) == {"1"}


@pytest.mark.parametrize(
    "view",
    [lambda frame: np.roll(frame, (30, 70), (0, 1)), lambda frame: texture(320, 240, seed=9)],
    ids=["moved", "cut"],
)
@pytest.mark.parametrize("stops", [30, 99], ids=["standing", "walking"])
def test_the_tracks_of_an_old_view_end_within_two_seconds(view, stops):
    frames = film(lambda i: [(RED, entering(min(i, stops), 5))], 50)
    results = from_motion(frames + 32 * [view(frames[-1])])
    assert id_on(results[49], entering(min(49, stops), 5)) == "1"
    assert ids(results) == {"1"} and not results[-1]


def test_a_standing_object_is_not_published_for_long_after_a_small_bump():
    frames = film(lambda i: [(RED, entering(min(i, 30), 5))], 50)
    results = from_motion(frames + 45 * [np.roll(picture([]), 9, 1)])
    assert placed(results[49]) and not any(map(placed, results[65:]))


@pytest.mark.parametrize("growth", [1.02, 1.05, 0.97])
def test_the_box_of_an_object_that_approaches_or_recedes_keeps_up_with_it(growth):
    def box(index):
        first = 20 if growth > 1 else 110
        return Box.around(4 * index - 60, 120, 1.3 * first, first).grown(
            growth ** max(index - 25, 0)
        )

    results = from_motion(film(lambda i: [(RED, box(i))] * (i > 5), 62), fps=25)
    assert {id_on(results[i], box(i), 0.7) for i in range(40, 62)} == ids(results) == {"1"}


def test_tracks_are_rescaled_when_the_resolution_changes():
    frames = film(lambda i: [(RED, entering(i))], 100)
    results = from_motion(frames[:50] + [cv2.resize(f, (640, 360)) for f in frames[50:]])
    after = {id_on(results[i], entering(i).rescaled(2, 1.5)) for i in range(50, 100)}
    assert after == ids(results) == {"1"}


def test_a_pair_that_enters_together_is_split_by_the_size_of_earlier_objects():
    def oval(frame, colour, box):
        cv2.ellipse(frame, (box.centre, (box.w, box.h), 0), colour, -1)

    def pair(index):
        first = entering(index - 70, 4)
        return first, first.shifted(-22, 8)

    def frame(index):
        result = picture([], index)
        for y in (10, 70, 130, 190):
            oval(result, (40, 50, 200), entering(index, 6, y))
        for colour, box in zip([(200, 90, 30), (40, 200, 210)], pair(index)):
            oval(result, colour, box)
        return result

    results = from_motion(map(frame, range(140)))
    assert len({id_on(results[-1], box) for box in pair(139)}) == len(placed(results[-1])) == 2


def test_a_large_object_among_small_ones_is_not_split():
    def lorry(index):
        return Box(-60 + 4 * (index - 80), 90, 60, 50)

    def script(index):
        return [(RED, entering(index, 6, y)) for y in (10, 70, 130, 190)] + [(YELLOW, lorry(index))]

    results = from_motion(film(script, 140))
    assert [id_on(results[-1], lorry(139), 0.7)] == [track.id for track in placed(results[-1])]


def test_a_small_object_that_moves_more_than_its_size_each_frame_is_one_track():
    def ball(index):
        return Box(-10 + 14 * (index - 10), 60 + 3 * index, 10, 10)

    results = from_motion(film(lambda i: [(YELLOW, ball(i))], 33), fps=30)
    assert {id_on(results[i], ball(i), 0.3) for i in range(18, 33)} == ids(results) == {"1"}


def test_a_thin_object_keeps_its_id_through_sharp_turns():
    frames, place = [], 60 + 60j
    for index in range(110):
        heading = np.exp(1j * np.pi / 2 * np.clip((index % 50 - 30) / 3, 0, 1)) * 1j ** (
            index // 50
        )
        place += 3 * heading * (index > 5)
        ends = [
            (round(z.real), round(z.imag)) for z in (place - 18 * heading, place + 18 * heading)
        ]
        frame = picture([], index)
        frames.append(cv2.line(frame, *ends, (20, 20, 220), 6) if index > 5 else frame)
    results = from_motion(frames, fps=25.0)
    assert ids(results) == {"1"} and all(placed(tracks) for tracks in results[25:])
