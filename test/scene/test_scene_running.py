"""Time, threads, limits and memory."""

import gc
import math
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import BLUE, RED, detected, film, id_on, make_scene, picture, walker

from olnt_ros import Box, Detection, InputError
from olnt_ros.scene.profile import Profile
from olnt_ros.settings.tracker import TrackerSettings

WALK = film(lambda i: [(RED, walker(i))], 100)


def test_velocity_follows_real_time_through_dropped_frames():
    scene = make_scene()
    for index in np.cumsum(np.random.default_rng(1).integers(1, 5, 30)).tolist():
        tracks = scene.update(WALK[index], 7 + index / 20, detected(walker(index)))
        assert id_on(tracks, walker(index), 0.7) == "1"
    assert tracks[0].velocity == pytest.approx((40, 0), abs=5)


@pytest.mark.parametrize("stamp", [0.0, 12.5, None])
def test_stamps_that_stand_still_mean_the_nominal_rate(stamp):
    scene = make_scene(fps=10)
    for index in range(31):
        scene.update(WALK[index], stamp)
        scene.add_detections(detected(walker(index)), stamp)
    (track,) = scene.tracks
    assert track.age == pytest.approx(3) and track.velocity == pytest.approx((20, 0), abs=3)


def test_a_gap_of_an_hour_leaves_no_wild_box():
    scene = make_scene()
    for index in range(20):
        stamp = 1 + index / 30 + 3600 * (index >= 10)
        tracks = scene.update(WALK[index], stamp, detected(walker(index)))
        assert all(Box(-320, -240, 960, 720).overlap(track.box) > 0 for track in tracks)
    assert id_on(tracks, walker(19))


@pytest.mark.parametrize(
    "stamp",
    [lambda i: 9 + i / 30 - 0.15 * (i > 20), lambda i: 9 + i / 30 + 0.2 * (i == 20)],
    ids=["the clock steps back", "one frame is stamped ahead"],
)
def test_a_slip_of_the_clock_ends_no_track(stamp):
    scene = make_scene()
    for index, frame in enumerate(WALK[:40]):
        assert (
            id_on(scene.update(frame, stamp(index), detected(walker(index))), walker(index)) == "1"
        )


def test_asking_for_maps_changes_no_track():
    def run(maps):
        scene, results = make_scene(), []
        for index, frame in enumerate(WALK[:70]):
            results.append(
                scene.update(frame, None, detected(walker(index)) if index < 40 else None)
            )
            if maps:
                scene.probability_map()
        return results

    assert run(maps=True) == run(maps=False)


def test_starts_losses_and_ends_are_logged_with_their_reasons(caplog):
    scene = make_scene(forget_after=1)
    with caplog.at_level("DEBUG", "olnt_ros.scene"):
        for index in range(70):
            found = detected(walker(index)) if index < 20 else []
            scene.update(WALK[index] if found else picture([]), None, found)
    started, lost, ended = (message.split(" is ", 1)[1] for message in caplog.messages)
    assert started == "tracked: no object explains its detection"
    assert (lost, ended) == tuple(
        f"{s}: the detector does not bear it out" for s in ("lost", "ended")
    )


def test_objects_past_the_limit_are_refused_and_counted():
    scene = make_scene(max_objects=3)
    found = [Detection(Box(60 * i, 20, 30, 30), 0.95 + i / 100) for i in range(5)]
    tracks = scene.update(WALK[0], None, found)
    assert sorted(track.box.x for track in tracks) == [120, 180, 240]
    assert scene.refused == 2
    with pytest.raises(InputError, match="max_objects"):
        scene.select(walker(0))


def test_objects_come_and_go_under_fresh_ids_and_leave_nothing_behind():
    scene, numbers, frames = make_scene(fps=2, forget_after=0), [], []
    boxes = [Box(10 + 60 * (i % 5), 10 + 60 * (i // 5), 24, 24) for i in range(20)]
    views = [picture([(RED, box) for box in boxes]), *3 * [picture([])]]
    for index in range(60):
        frame = views[index % 4].copy()
        frames.append(weakref.ref(frame))
        tracks = scene.update(frame, None, [] if index % 4 else detected(*boxes))
        numbers += [] if index % 4 else [track.number for track in tracks]
    assert numbers == list(range(1, 301))
    gc.collect()
    # Those of the last ten seconds are kept for replays.
    assert sum(type(thing) is Profile for thing in gc.get_objects()) <= 7 * 20
    assert sum(frame() is not None for frame in frames) <= 22


def test_ids_are_not_reused_after_a_reset():
    scene = make_scene()
    scene.update(WALK[0], None, detected(walker(0)))
    scene.reset()
    assert scene.tracks == []
    assert id_on(scene.update(WALK[0], None, detected(walker(0))), walker(0)) == "2"


def test_tracks_carry_on_through_new_settings():
    scene = make_scene()
    scene.update(WALK[0], None, detected(walker(0)))
    scene.configure(TrackerSettings(tracker="olnt", threads=2, max_objects=1))
    assert id_on(scene.update(WALK[1]), walker(1)) == "1"


def test_the_probability_map_shows_every_object_in_sight():
    boxes, scene = [walker(0), Box(290, 200, 30, 40)], make_scene()
    frame = picture(zip([RED, BLUE], boxes))
    scene.update(frame, None, detected(*boxes))
    scene.update(frame)
    levels = scene.probability_map()
    assert (levels.shape, levels.dtype) == ((240, 320), np.uint8)
    assert min(levels[95:130, 25:40].mean(), levels[205:235, 295:315].mean()) > 150
    assert levels[:, 120:200].max() == 0
    assert scene.track_map("2").region.overlap(boxes[1]) > 0
    with pytest.raises(InputError, match="no track"):
        scene.track_map("3")


def test_a_bad_frame_or_mask_is_refused_and_tracks_live_on():
    scene = make_scene()
    scene.update(WALK[0], None, detected(walker(0)))
    with pytest.raises(InputError, match="frame"):
        scene.update(WALK[1].astype(float))
    with pytest.raises(InputError, match="foreground"):
        scene.update(WALK[1], None, [], WALK[1])
    assert id_on(scene.update(WALK[1]), walker(1)) == "1"


lengths = st.floats(-50, 400) | st.sampled_from([0, 2, 1e9, math.nan])
boxes = st.builds(Box, lengths, lengths, lengths, lengths)
steps = st.tuples(
    st.sampled_from([WALK[0], WALK[9], WALK[9][..., 0], WALK[0][::-3, ::2], WALK[0][:8, :8] * 0]),
    st.none() | st.floats(0, 3) | st.just(math.nan),
    st.none() | st.lists(st.builds(Detection, boxes, st.floats(-1, 2)), max_size=4),
    st.sampled_from([None, np.full((30, 40), 255, np.uint8), np.eye(9, dtype=np.uint8)]),
    st.booleans(),
)


@settings(max_examples=150)
@given(st.lists(steps, max_size=10))
def test_any_order_of_input_gives_finite_tracks_with_distinct_ids(sequence):
    scene = make_scene()
    for frame, stamp, detections, foreground, late in sequence:
        if late:
            scene.add_detections(detections or [], stamp, foreground)
        else:
            scene.update(frame, stamp, detections, foreground)
            scene.probability_map()
        tracks = scene.tracks
        assert len({track.id for track in tracks}) == len(tracks)
        for track in tracks:
            assert all(map(math.isfinite, (*track.box, *track.velocity)))
            assert min(track.box[2:]) > 0 and 0 <= track.confidence <= 1
