"""Tracks with hindsight: the library, and `--refine` and `--count`."""

import tracemalloc
from array import array
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import olnt_ros
from olnt_ros import Box, Detection
from olnt_ros.errors import InputError
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.refine import Refiner, learn_background
from olnt_ros.refine.linking import link
from olnt_ros.refine.parameters import Parameters
from olnt_ros.refine.smoothing import smoothed
from olnt_ros.refine.tracklets import Tracklet, row_of
from olnt_ros.scene import Scene, Track
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import State

FPS = 10.0
GROUND = texture(320, 240)
RED, BLUE = sprite((40, 50, 200), 1), sprite((200, 90, 30), 2)


def walker(index, y=90):
    return Box(20 + 3 * index, y, 26, 44)


def refined(script, frames, count=None, jitter=0.0, **options):
    """`script(index)` gives the (sprite, box) pairs that show and are detected."""
    scene, random = Scene(TrackerSettings(**options), FPS), np.random.default_rng(0)
    refiner, causal = Refiner(scene, count), []
    for index in range(frames):
        shown = script(index)
        found = [Detection(box.shifted(*random.normal(0, jitter, 2)), 0.95) for _, box in shown]
        causal.append(scene.update(render(GROUND, shown), None, found))
        refiner.observe()
    return causal, list(refiner.tracks())


def ids(results):
    return {track.id for tracks in results for track in tracks}


def write_frames(frames):
    Path("frames").mkdir()
    for index, frame in enumerate(frames):
        cv2.imwrite(f"frames/{index:03d}.png", frame)
    return "frames"


def test_the_background_leaves_out_a_walker_and_an_object_that_lingers():
    still = Box(200, 150, 30, 40)
    shown = ([(RED, walker(i)), *[(BLUE, still)] * (i < 50)] for i in range(80))
    background = learn_background(render(GROUND, objects) for objects in shown)
    assert (cv2.absdiff(background, GROUND).max(axis=2) > 60).sum() < 0.1 * still.area


def test_the_background_takes_one_frame_grey_frames_and_a_change_of_size():
    grey = GROUND[..., 0].copy()
    assert (learn_background([GROUND]) == GROUND).all()
    assert (learn_background([grey, grey, grey[:100]]) == grey).all()


def test_tracks_are_joined_over_a_gap_and_the_gap_is_filled():
    causal, results = refined(lambda i: [(RED, walker(i))] * (not 25 <= i < 45), 70, forget_after=0)
    assert len(ids(causal)) == 2 and ids(results) == {"1"}
    for index, (track,) in enumerate(results):
        assert track.placed and track.box.overlap(walker(index)) > 0.8
        assert track.state is (State.OCCLUDED if 25 <= index < 45 else State.TRACKED)
    assert results[35][0].confidence <= 0.5 and results[35][0].velocity[0] == pytest.approx(30, 0.1)


def test_another_object_that_comes_out_of_the_gap_is_not_joined():
    def script(index):
        return [(RED if index < 25 else BLUE, walker(index))] * (not 25 <= index < 45)

    assert ids(refined(script, 70)[1]) == {"1", "2"}


def test_smoothing_lowers_the_error_of_jittery_detections():
    errors = [
        np.mean([abs(tracks[0].box.y - 90) for tracks in results if tracks])
        for results in refined(lambda i: [(RED, walker(i // 3))], 60, jitter=2.5)
    ]
    assert errors[1] < 0.9 * errors[0]


@given(st.integers(2, 40), st.floats(0, 20), st.floats(-50, 50))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_smoothing_keeps_the_ends_of_a_long_enough_line(length, width, slope):
    line = slope * np.arange(length + 5 * round(width) + 5, dtype=float)[:, None]
    assert smoothed(line, width) == pytest.approx(line, abs=1e-6)


def test_a_box_that_flashes_up_is_dropped():
    causal, results = refined(lambda i: [(RED, walker(i))] + [(BLUE, walker(5, 10))] * (i == 9), 30)
    assert len(ids(causal)) == 2 and ids(results) == {"1"}


def test_a_count_joins_what_is_far_apart_and_leaves_a_long_gap_unplaced():
    def script(index):
        blue = [(BLUE, walker(index, 10) if index < 20 else walker(90 - index, 180))]
        return [(RED, walker(index))] + blue * (not 20 <= index < 60)

    assert len(ids(refined(script, 85)[1])) == 3
    results = refined(script, 85, count=2)[1]
    assert ids(results) == {"1", "2"}
    first, last = (max(results[i], key=lambda t: abs(t.box.y - 90)).id for i in (5, 80))
    assert first == last and [t.placed for t in results[40] if t.id == first] == [False]


def test_a_count_that_is_too_high_warns(caplog):
    assert ids(refined(lambda i: [(RED, walker(i))], 20, count=3)[1]) == {"1"}
    assert "count is 3, but only 1" in caplog.text


@pytest.mark.parametrize("count", [0, -1, 2.5, "3", 257])
def test_a_bad_count_is_refused(count):
    with pytest.raises(InputError, match="give 1 to 256"):
        Refiner(Scene(), count)


@pytest.mark.parametrize("frames", [0, 1, 2])
@pytest.mark.parametrize("count", [None, 1])
def test_the_shortest_recordings(frames, count):
    assert refined(lambda i: [], frames, count)[1] == [[]] * frames
    assert len(refined(lambda i: [(RED, walker(i))], frames, count)[1]) == frames


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(1, 30), st.integers(0, 280)), max_size=10),
    st.none() | st.integers(0, 12),
)
@settings(max_examples=60, deadline=None, derandomize=True)
def test_linking_uses_each_tracklet_once_in_order_and_keeps_the_count(spans, count):
    tracklets = []
    for number, (start, length, x) in enumerate(spans):
        track = Track("", number % 4 + 1, Box(x, 90, 26, 44))
        values = [
            v for step in range(start, start + length) for v in row_of(step, step / 10, track)
        ]
        tracklets.append(Tracklet(track, array("d", values)))
    chains = link(tracklets, (320, 240), count, Parameters())
    used = [tracklet for chain in chains for tracklet in chain]
    assert len(used) == len(set(used))
    assert len(used) == len(spans) if count is None else len(chains) == min(count, len(spans))
    assert all(a.end < b.end for chain in chains for a, b in pairwise(chain))


def test_a_track_keeps_its_id_through_a_change_of_size_and_ends_at_a_reset():
    scene = Scene(fps=FPS)
    refiner, scales = Refiner(scene), 15 * [1] + 30 * [2]
    for index, scale in enumerate(scales):
        if index == 30:
            scene.reset()
        frame = cv2.resize(render(GROUND, [(RED, walker(index))]), None, fx=scale, fy=scale)
        scene.update(frame, None, [Detection(walker(index).rescaled(scale, scale))])
        refiner.observe()
    for index, (track,) in enumerate(refiner.tracks()):
        assert track.id == ("1" if index < 30 else "2")
        assert track.box.overlap(walker(index).rescaled(scales[index], scales[index])) > 0.8


def test_no_frames_are_kept_beyond_the_scenes_own():
    scene = Scene(fps=1.0)
    refiner, sizes = Refiner(scene), []
    tracemalloc.start()
    for index in range(80):
        scene.update(render(GROUND, [(RED, walker(index))]), None, [Detection(walker(index))])
        refiner.observe()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[30] < 2 * GROUND.nbytes


def test_an_object_that_stands_from_the_first_frame_is_followed_back_to_it(olnt):
    boxes = [walker(max(index - 50, 0) * 1.5) for index in range(70)]
    folder = write_frames(render(GROUND, [(RED, b)], noise=1.5, seed=b.x > 30) for b in boxes)
    olnt("track", folder, "--fps", FPS)
    assert read_labels(Path("tracks.txt")).frames.min() > 50
    olnt("track", folder, "--fps", FPS, "--refine")
    found = read_labels(Path("tracks.txt"))
    assert found.frames.tolist() == list(range(1, 71)) and set(found.ids) == {1}
    assert min(Box(*box).overlap(true) for box, true in zip(found.boxes, boxes)) > 0.5


def test_the_command_and_the_function_agree_on_a_part_of_a_bag(olnt, samples):
    olnt("track", samples / "my_bag", "--count", 2, "--start", 5, "--video", "out.mp4")
    found = read_labels(Path("tracks.txt"))
    rows = list(olnt_ros.track(samples / "my_bag", count=2, start=5))
    assert set(found.ids) == {1, 2} and found.frames.min() >= 5
    assert sorted((r["frame"], int(r["id"])) for r in rows) == sorted(zip(found.frames, found.ids))


def test_a_chosen_box_keeps_its_id_and_a_damaged_frame_is_reported_once(olnt, caplog):
    folder = write_frames(render(GROUND, [(RED, walker(index))]) for index in range(20))
    Path("frames/010.png").write_bytes(b"cut off")
    rows = list(olnt_ros.track(folder, boxes=[walker(0)], refine=True))
    assert [row["frame"] for row in rows] == [n for n in range(1, 21) if n != 11]
    assert len({row["id"] for row in rows}) == 1 and caplog.text.count("skipped") == 1


def test_a_live_source_is_refused(mjpeg):
    with pytest.raises(InputError, match="record it first"):
        olnt_ros.track(mjpeg.address, refine=True)


def test_both_flies_have_tracks_by_frame_3(data):
    rows = list(olnt_ros.track(data / "multi/SLEAP-two_flies/video.mp4", refine=True))
    assert len({row["id"] for row in rows}) == sum(row["frame"] == 3 for row in rows) == 2


def test_fourteen_zebrafish_get_fourteen_ids(data):
    rows = list(olnt_ros.track(data / "multi/FastTrack-zebrafish/video.mp4", count=14))
    assert len({row["id"] for row in rows}) == 14 and len(rows) > 0.95 * 14 * 200
