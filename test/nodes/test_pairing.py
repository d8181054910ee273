"""The wait for detections, on a simulated clock."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box, Detection
from olnt_ros.nodes.support.pairing import Pairing
from olnt_ros.nodes.tracking.choices import ChosenBox, PendingBoxes

WAIT, PERIOD = 100, 33  # the simulation counts milliseconds


def simulate(delays):
    """Frame n's detections come delays[n] after it, or never. Gives waits, pairs and late ones."""
    pairing = Pairing()
    pairing.detections.present = True
    arrivals, previous = {}, -math.inf
    for frame, delay in enumerate(delays):
        if delay is not None:  # one publisher's messages stay in order
            previous = max(frame * PERIOD + delay, previous)
            arrivals.setdefault(previous, []).append(frame)
    waits, paired, late = {}, [], []
    for now in range(-PERIOD, len(delays) * PERIOD + 1000):
        for frame in arrivals.get(now, []):
            pairing.detections.add(frame, [Detection(Box(frame, 0, 1, 1))])
        if now % PERIOD == 0 and 0 <= now // PERIOD < len(delays):
            pairing.add_frame(now // PERIOD, now // PERIOD, now + WAIT)
        for frame in pairing.due(now):
            waits[frame] = now - frame * PERIOD
            if answer := pairing.take(frame):
                assert answer.detections[0].box.x == answer.stamp <= frame
                (paired if answer.stamp == frame else late).append(answer.stamp)
        if answer := pairing.take():
            late.append(answer.stamp)
    return waits, paired, late


@given(st.lists(st.integers(-20, 60), min_size=1, max_size=30))
def test_punctual_detections_always_meet_their_frame(delays):
    _, paired, late = simulate(delays)
    assert (paired, late) == (list(range(len(delays))), [])


@given(st.lists(st.none() | st.integers(-20, 500), min_size=1, max_size=30))
def test_every_frame_comes_out_once_in_order_and_in_time(delays):
    waits, paired, late = simulate(delays)
    assert list(waits) == list(range(len(delays)))
    assert max(waits.values()) <= WAIT
    assert len({*paired, *late}) == len(paired) + len(late)


@pytest.mark.parametrize("delays", [[300] * 60, ([20] + [None] * 14) * 4, [None] * 60])
def test_a_slow_rare_or_dead_source_is_soon_not_waited_for(delays):
    waits, paired, late = simulate(delays)
    assert not any(waits[frame] for frame in range(8, 60))
    assert sorted(paired + late) == [frame for frame in range(60) if delays[frame] is not None]


def test_a_source_that_recovers_is_waited_for_again():
    _, paired, _ = simulate([None] * 20 + [10] * 40)
    assert set(range(35, 60)) <= set(paired)


def test_a_frame_waits_for_its_foreground_and_depth_only_if_they_are_published():
    pairing, mask = Pairing(), np.zeros((8, 8), np.uint8)
    pairing.add_frame("alone", 1.0, deadline=10)
    assert pairing.due(0) == ["alone"]
    pairing.detections.present = pairing.foreground.present = pairing.depth.present = True
    pairing.add_frame("frame", 2.0, deadline=10)
    pairing.detections.add(2.0, [])
    assert not pairing.due(1)
    pairing.foreground.add(2.0, mask)
    assert not pairing.due(2)
    assert pairing.deadline == 10
    pairing.depth.answer(2.0)
    assert pairing.due(3) == ["frame"]
    assert pairing.take(2.0).foreground is mask


def test_however_long_the_wait_only_so_many_frames_are_held():
    pairing = Pairing()
    pairing.detections.present = True
    released = 0
    for frame in range(1000):
        pairing.add_frame(frame, frame, deadline=math.inf)
        released += len(pairing.due(frame))
    assert released > 950


def test_a_held_box_can_be_withdrawn_by_name():
    choices = PendingBoxes()
    for name in ("kept", "withdrawn", ""):
        choices.add(ChosenBox(Box(0, 0, 9, 9), 5.5, name))
    assert choices.withdraw("withdrawn")
    assert not choices.withdraw("")
    assert not choices.due(1.0, 5.0)
    assert [choice[1:] for choice in choices.due(1.0, 5.5)] == [(5.5, "kept"), (5.5, "")]


def test_detections_that_overtake_the_first_frame_of_a_loop_still_meet_it():
    pairing = Pairing()
    pairing.detections.present = True
    pairing.add_frame("last", 50.0, deadline=0)
    pairing.due(1)
    pairing.detections.add(1.0, [])
    assert pairing.take().stamp == 1.0
    pairing.restart()
    pairing.add_frame("first", 1.0, deadline=10)
    assert pairing.due(2) == ["first"]
    assert pairing.take(1.0).stamp == 1.0
