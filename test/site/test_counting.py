import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.scene import Track
from olnt_ros.settings.site import SiteSettings
from olnt_ros.site.site import Site
from olnt_ros.trackers import State

SIZE = 1000, 500
DOOR = "door: 0.5,0.2 0.5,0.8"
TILL = "till: 0.4,0.2 0.6,0.2 0.6,0.8 0.4,0.8"


def standing(x, y=250, number=1, **fields):
    """Its dead band is 10 pixels."""
    return Track(str(number), number, Box(x - 12.5, y - 100, 25, 100), **fields)


def feed(site, path):
    """At 10 frames a second. A point is x, or x and y; None is a frame in which it is hidden."""
    events = []
    for point in path:
        hidden = standing(900, state=State.OCCLUDED)  # a wild prediction
        track = hidden if point is None else standing(*np.atleast_1d(point))
        events += site.update([track], SIZE).events
    return events


def run(path, **settings):
    site = Site(SiteSettings(**settings), fps=10)
    return feed(site, path) + site.update([], SIZE).events


@pytest.mark.parametrize("ends", ["0.5,0.2 0.5,0.8", "0.5,0.8 0.5,0.2", "0.45,0.2 0.55,0.8"])
def test_crossings_have_the_direction_in_the_image_and_the_frame_of_the_crossing(ends):
    events = run([470, 490, 503, 506, 530, 480], lines=f"door: {ends}")
    assert [(e.frame, e.time, e.kind, e.name, e.direction) for e in events] == [
        (3, pytest.approx(0.2), "cross", "door", "right"),
        (6, pytest.approx(0.5), "cross", "door", "left"),
    ]


@pytest.mark.parametrize("ends", ["0,0.5 1,0.5", "1,0.5 0,0.5"])
def test_a_level_line_is_crossed_up_and_down_by_the_anchor(ends):
    path = [(300, 200), (300, 280), (300, 350), (300, 200)]
    for anchor, frame in ("bottom", 2), ("centre", 3):
        events = run(path, lines=f"a: {ends}", anchor=anchor)
        assert [(e.frame, e.direction) for e in events] == [(frame, "down"), (4, "up")]


@given(st.lists(st.floats(491, 509), max_size=40), st.sampled_from([400, 600]))
def test_lingering_on_a_line_counts_once_or_not_at_all(lingering, end):
    events = run([400, *lingering, end], lines=DOOR)
    assert [event.direction for event in events] == ["right"] * (end == 600)


@given(st.lists(st.one_of(st.floats(300, 700), st.none()), max_size=40))
def test_crossings_alternate_and_add_up_to_the_change_of_side(path):
    directions = [event.direction for event in run([400, *path, 600], lines=DOOR)]
    assert directions == ["right", "left"] * (len(directions) // 2) + ["right"]


def test_walking_round_the_end_of_a_line_is_no_crossing():
    assert run([(400, 250), (400, 450), (600, 450), (600, 250)], lines=DOOR) == []


def test_a_crossing_while_hidden_counts_and_a_prediction_does_not():
    (event,) = run([450, *[None] * 9, 550], lines=DOOR)
    assert (event.frame, event.time) == (6, pytest.approx(0.5))
    assert run([450, *[None] * 9, 450], lines=DOOR) == []
    assert run([450, *[None] * 9, 550], lines=DOOR, max_hidden=0.5) == []


def test_a_track_that_ends_just_past_the_line_has_crossed():
    assert [event.frame for event in run([450, 480, 504], lines=DOOR)] == [3]


def test_a_visit_lasts_from_edge_to_edge_through_an_occlusion():
    enter, leave = run([380, 405, 450, *[None] * 20, 590, 605, 640], zones=TILL)
    assert (enter.kind, enter.frame, enter.dwell) == ("enter", 2, None)
    assert (leave.kind, leave.frame, leave.reason) == ("leave", 25, "moved")
    assert leave.dwell == pytest.approx(leave.time - enter.time) == pytest.approx(2.3)


def test_a_track_that_is_lost_in_a_zone_left_when_it_was_last_seen():
    _, leave = run([500, 500, 500, *[None] * 30], zones=TILL)
    assert (leave.frame, leave.dwell, leave.reason) == (3, pytest.approx(0.2), "lost")


@given(st.lists(st.floats(391, 409), max_size=60))
def test_lingering_on_a_zones_edge_is_one_visit(lingering):
    events = run([300, *lingering, 500, *lingering, 300], zones=TILL)
    assert [event.kind for event in events] == ["enter", "leave"]


def test_standing_just_inside_is_a_visit_and_brushing_past_is_not():
    assert run([380, *[403] * 30, 380], zones=TILL)[1].dwell == pytest.approx(3)
    assert run([380, 403, 403, 380], zones=TILL) == []


def test_a_zone_may_be_narrow_or_reach_the_border():
    assert len(run([490, 503, 520], zones="slot: 0.5,0 0.506,0 0.506,1 0.5,1")) == 2
    for zone in "0,0 1,0 1,1 0,1", "0,0.5 1,0.5 1,1 0,1":
        assert run([(300, 500), (310, 520), (320, 499)], zones=f"a: {zone}")[1].dwell == 0.2


POINTS = st.one_of(st.tuples(st.floats(-50, 1050), st.floats(-50, 550)), st.none())


@given(st.lists(POINTS, max_size=40))
def test_on_any_path_visits_pair_up_and_agree_with_the_totals(path):
    site = Site(SiteSettings(zones="L: 0.1,0.1 1,0.1 1,0.5 0.5,0.5 0.5,0.9 0.1,0.9"), fps=10)
    events = feed(site, path) + site.finish()
    assert [event.kind for event in events] == ["enter", "leave"] * (len(events) // 2)
    assert [event.frame for event in events] == sorted(event.frame for event in events)
    dwells = [leave.time - enter.time for enter, leave in zip(events[::2], events[1::2])]
    assert [leave.dwell for leave in events[1::2]] == pytest.approx(dwells)
    (count,) = site.counts
    assert (count.totals["entered"], count.dwell) == (len(dwells), pytest.approx(sum(dwells)))


def test_changing_one_shape_loses_no_other_count_and_invents_none():
    site = Site(SiteSettings(lines=f"{DOOR}; gate: 0.45,0 0.45,1", zones=TILL), fps=10)
    feed(site, [300, 480, 503])  # over the gate, in the till, and not yet clear of the door
    moved = SiteSettings(lines=f"gate: 0.7,0 0.7,1; {DOOR}; new: 0.1,0 0.1,1", zones=TILL)
    assert site.configure(moved) == []
    assert [event.name for event in feed(site, [550])] == ["door"]
    assert list(map(str, site.counts)) == [
        "gate: 0 left, 1 right",
        "door: 0 left, 1 right",
        "new: 0 left, 0 right",
        "till: 1 entered, 1 inside",
    ]
    (leave,) = site.configure(SiteSettings(lines=DOOR))
    assert (leave.name, leave.reason) == ("till", "stopped")


def test_a_change_of_resolution_or_anchor_crosses_nothing():
    settings = SiteSettings(lines=f"{DOOR}; level: 0,0.45 1,0.45")
    site, track = Site(settings), standing(600)
    site.update([track], SIZE)
    assert site.update([Track("1", 1, track.box.rescaled(2, 2))], (2000, 1000)).events == []
    site.configure(settings.changed({"anchor": "centre"}))
    assert site.update([track], SIZE).events + site.finish() == []


@pytest.mark.parametrize("stamps", [[0] * 5, [7] * 5, [7, 7.1, 7.05, 7.15, 7.25]])
def test_dwell_is_right_when_stamps_are_missing_stuck_or_step_back(stamps):
    site = Site(SiteSettings(zones=TILL), fps=10)
    for stamp in stamps:
        site.update([standing(500)], SIZE, stamp)
    assert site.finish()[0].dwell == pytest.approx(0.4)
