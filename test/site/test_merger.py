import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.site.local_tracks import Estimates, fused
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import Merger


@dataclass
class Camera:
    sees: tuple = (-math.inf, math.inf)  # along x
    rate: float = 10
    delay: float = 0.0
    sigma: float = 0.1
    dead: tuple = (0, 0)
    name: object = field(default=lambda number, time: str(number))


def walker(x, y, vx=1.0, vy=0.0):
    return lambda time: (x + vx * time, y + vy * time)


def run(cameras, walkers, seconds=10):
    """For each walker: the merged track nearest to it at each step, and its error. And all ids."""
    random, merger, waiting = np.random.default_rng(0), Merger(), []
    for index, camera in enumerate(cameras):
        for time in np.arange(0.013 * index, seconds, 1 / camera.rate):
            places = [(n, *path(time)) for n, path in enumerate(walkers)]
            noise, covariance = camera.sigma / 2, (camera.sigma**2, 0, camera.sigma**2)
            tracks = [
                FloorMeasurement(camera.name(n, time), *random.normal((x, y), noise), covariance)
                for n, x, y in places
                if camera.sees[0] < x < camera.sees[1]
            ]
            if not camera.dead[0] <= time < camera.dead[1]:
                waiting.append((time + camera.delay, str(index), time, tracks))
    waiting.sort(reverse=True)
    followed, ids = defaultdict(list), set()
    for now in np.arange(0, seconds, 0.1):
        while waiting and waiting[-1][0] <= now:
            merger.add(*waiting.pop()[1:])
        tracks = merger.merge(now)
        ids.update(track.id for track in tracks)
        for number, path in enumerate(walkers):
            near = [(math.dist((t.x, t.y), path(now)), t) for t in tracks]
            if near and min(near)[0] < 1:
                followed[number].append(min(near))
    return followed, ids


def keep_their_ids(followed, ids, count):
    return (
        len(ids) == count and [len({t.id for _, t in f}) for f in followed.values()] == [1] * count
    )


PASSING = [walker(0, 0), walker(10, 1.2, -1), walker(-1.5, 0)]


@pytest.mark.parametrize(
    "second",
    [{}, {"rate": 2}, {"rate": 30, "delay": 0.6}, {"rate": 5, "delay": 0.3, "sigma": 0.3}],
)
def test_ids_are_handed_from_view_to_view_at_any_rate_and_delay(second):
    followed, ids = run([Camera((-9, 6)), Camera((4, 20), **second)], PASSING)
    assert keep_their_ids(followed, ids, 3)
    assert [track.sources for _, track in followed[0]][-1] == [("1", "0")]
    assert any(len(track.sources) == 2 for _, track in followed[0])
    assert np.median([math.hypot(*t.velocity) for _, t in followed[0]]) == pytest.approx(1, abs=0.1)


def test_an_id_is_carried_over_a_gap_between_views():
    assert keep_their_ids(*run([Camera((-9, 4.5)), Camera((5.5, 20))], PASSING), 3)


def test_fast_vehicles_are_handed_over_by_a_late_camera():
    cars = [walker(-15 * n, 3.5 * (n % 2), 14) for n in range(4)]
    cameras = [Camera((0, 40), sigma=0.4), Camera((25, 200), delay=0.25, sigma=0.4)]
    assert keep_their_ids(*run(cameras, cars), 4)


def test_who_comes_in_does_not_get_the_id_of_who_just_left():
    followed, _ = run([Camera((-9, 3))], [walker(0, 0), walker(6.5, 0, -1)])
    assert followed[0][0][1].id != followed[1][-1][1].id


def test_one_cameras_own_verdicts_on_who_is_who_are_believed():
    merger, ids = Merger(), []
    for step, name in enumerate(["a"] * 10 + ["b"] * 10 + [None] * 100 + ["a"] * 10):
        merger.add("door", step / 10, [FloorMeasurement(name, 0, 0)] if name else [])
        ids += [(name, track.id) for track in merger.merge(step / 10)]
    assert set(ids) == {("a", 1), ("b", 2)}


def test_a_poor_view_that_swaps_its_ids_spoils_neither_ids_nor_places():
    walkers = [walker(0, 0), walker(0, 2), walker(0, 4)]
    poor = Camera(sigma=1.0, name=lambda number, time: str((number + int(time / 2)) % 3))
    alone, _ = run([Camera()], walkers)
    followed, ids = run([Camera(), poor], walkers)
    assert keep_their_ids(followed, ids, 3)
    errors = [np.mean([error for error, _ in found[0]]) for found in (alone, followed)]
    assert errors[1] < 1.1 * errors[0]


def test_a_poor_view_starts_an_object_only_where_no_better_one_sees():
    merger, poor = Merger(), (1.0, 0.0, 1.0)
    for step in range(200):
        merger.add("good", step / 10, [FloorMeasurement("walker", step / 10, 1, (0.01, 0, 0.01))])
        lone = [FloorMeasurement("phantom", 3, 1, poor), FloorMeasurement("elsewhere", 3, 20, poor)]
        merger.add("poor", step / 10, lone * (step > 150))
        merged = merger.merge(step / 10)
    assert [track.sources for track in merged] == [[("good", "walker")], [("poor", "elsewhere")]]


def test_a_track_that_breaks_in_one_camera_keeps_its_id():
    breaking = Camera(name=lambda number, time: f"{number}-{int(time)}")
    assert keep_their_ids(*run([breaking, Camera(sigma=0.3)], PASSING), 3)


@pytest.mark.parametrize("others", [[], [Camera(sigma=0.2)]])
def test_a_camera_dies_and_returns_with_its_ids_on_other_objects(others):
    restarted = Camera(dead=(3, 6), name=lambda number, time: str((number + (time > 5)) % 2))
    followed, ids = run([restarted, *others], [walker(0, 0), walker(0, 5, 0)])
    assert keep_their_ids(followed, ids, 2)
    assert (len(followed[0]) > 90) == bool(others)  # nothing is published that nobody sees


def test_a_crowd_under_many_cameras_is_not_doubled():
    walkers = [walker(2 * (n % 5), 2 * (n // 5), 0.5) for n in range(20)]
    assert keep_their_ids(*run([Camera() for _ in range(16)], walkers, 2), 20)


def test_memory_is_flat_and_ids_are_never_reused():
    merger, ids = Merger(), []
    for step in range(600):
        merger.add("a", step / 2, [FloorMeasurement(str(step // 3), 50.0 * (step // 3), 0)])
        ids += [track.id for track in merger.merge(step / 2)]
        if step == 300:
            merger.reset()
    assert ids == sorted(ids)
    assert len(set(ids)) == 200
    kept = merger._cameras["a"].tracks, merger._ids._known, merger._ids._links
    assert max(map(len, kept)) < 50


SPREAD = st.tuples(st.floats(0.01, 5), st.floats(-0.99, 0.99), st.floats(0.01, 5))


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9), SPREAD), min_size=1, max_size=5))
def test_fusing_is_the_weighted_mean_of_the_formula(views):
    positions = np.array([view[:2] for view in views])
    covariances = np.array([(x * x, r * x * y, y * y) for _, _, (x, r, y) in views])
    result = fused(Estimates(positions, positions, covariances), np.zeros(len(views), int))
    weights = np.linalg.inv(covariances[:, [0, 1, 1, 2]].reshape(-1, 2, 2))
    mean = np.linalg.solve(weights.sum(axis=0), (weights @ positions[..., None]).sum(axis=0))
    assert result.positions[0] == pytest.approx(mean.ravel(), abs=1e-5)


NUMBER = st.sampled_from([0.0, 0.1, 1.0, -1.0, 1e8, 1e300, math.nan, math.inf])
TRACK = st.builds(FloorMeasurement, st.sampled_from("ab"), NUMBER, NUMBER, st.tuples(*[NUMBER] * 3))


@given(
    st.lists(
        st.tuples(st.sampled_from("xyz"), st.floats(0, 3), st.lists(TRACK, max_size=3)), max_size=8
    )
)
def test_any_input_gives_finite_places_and_distinct_ids(reports):
    merger = Merger()
    for camera, time, tracks in reports:
        merger.add(camera, time, tracks)
        for now in time, time + 0.4:
            merged = merger.merge(now)
            assert len({track.id for track in merged}) == len(merged)
            assert np.isfinite([(track.x, track.y, *track.covariance) for track in merged]).all()
