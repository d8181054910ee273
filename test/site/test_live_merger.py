import pytest

from olnt_ros.site.live import LiveMerger
from olnt_ros.site.measurement import FloorMeasurement
from olnt_ros.site.merger import Merger


def play(live, offsets, start=0.0, speed=1.0):
    """Three seconds of one standing object, from cameras whose clocks have these offsets."""
    results = []
    for time in (frame / 30 for frame in range(90)):
        for camera, offset in offsets.items():
            tracks = [FloorMeasurement("1", 0, 0)]
            merged = live.take(camera, 100 + time + offset, tracks, start + time / speed)
            results += [merged] if merged is not None else []
    return results


@pytest.mark.parametrize("speed", [1, 50])
def test_results_come_at_the_rate_of_the_stamps_however_fast_a_bag_plays(speed):
    results = play(LiveMerger(Merger(), 10), {"a": 0, "b": -0.4, "c": -0.01}, speed=speed)
    assert len(results) == 31
    assert [len(track.sources) for track in results[-1]] == [3]


@pytest.mark.parametrize("wrong", [3600, -50])
def test_one_wrong_clock_is_named_and_stops_nobody(wrong):
    live = LiveMerger(Merger(), 10)
    (track,) = play(live, {"wrong": wrong, "a": 0, "b": 0})[-1]
    assert sorted(camera for camera, _ in track.sources) == ["a", "b"]
    assert live.leads(3) == pytest.approx({"wrong": wrong, "a": 0, "b": 0})
    assert live.leads(9) == {}


def test_a_bag_that_loops_starts_afresh_with_new_ids():
    live = LiveMerger(Merger(), 10)
    first, second = (play(live, {"a": 0, "b": 0}, start)[-1] for start in (0, 3))
    assert [track.id for track in first + second] == [1, 2]
