import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.errors import InputError
from olnt_ros.settings.detector import DetectorSettings
from olnt_ros.settings.overrides import overridden, parse_assignments
from olnt_ros.settings.site import SiteSettings, parse_floor_points, parse_lines, parse_zones
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.site.site import Site

SQUARE = "0.1,0.9=0,0; 0.9,0.9=4,0; 0.7,0.4=4,5; 0.3,0.4=0,5"
SHARE = st.floats(0, 1)


@pytest.mark.parametrize(
    "text",
    [
        "front door: 0.5,0 0.5,1; b: 0,0.2 1,0.2",
        " front door :0.5, 0, 0.5, 1 ;b:(0,.2) (1,.2);",
        "front door: 0.5,0\n  0.5,1\nb: 0,0.2 1,0.2\n",
        "front door: [[0.5, 0], [0.5, 1]];\r\nb: 0,2e-1 1,0.2",
    ],
)
def test_lines_as_people_type_them(text):
    assert parse_lines(text) == {"front door": ((0.5, 0), (0.5, 1)), "b": ((0, 0.2), (1, 0.2))}


@given(st.lists(st.tuples(SHARE, SHARE, *[st.floats(-1e7, 1e7)] * 2), min_size=4, unique=True))
def test_floor_points_survive_being_written_out(points):
    text = "; ".join("{!r},{!r} = {!r}, {!r}".format(*point) for point in points)
    assert [(*image, *floor) for image, floor in parse_floor_points(text)] == points


def test_a_zone_may_be_concave_and_repeat_its_first_corner():
    assert len(parse_zones("L: 0,0 1,0 1,0.5 0.5,0.5 0.5,1 0,1 0,0")["L"]) == 7


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"lines": "0.5,0 0.5,1"}, "give a name"),
        ({"lines": "a: 200,0 200,576"}, "shares of the image"),
        ({"lines": "a: 0.5,0.5 0.5,0.5"}, "two different ends"),
        ({"lines": "a: 0,5,0 0,5,1"}, "shares of the image"),
        ({"lines": "a: 0,0 1,1; a: 0,1 1,0"}, "'a' twice"),
        ({"lines": "a: 0,0 1,1 b: 0,1 1,0"}, "with ';' between lines"),
        ({"lines": "a: 0,0 1,nan"}, "give a name and its points"),
        ({"lines": ";".join(f"{n}: 0,0 1,1" for n in range(101))}, "100 at most"),
        ({"zones": "a: 0,0 1,1"}, "no area"),
        ({"zones": "a: 0,0 0.5,0.5 1,1"}, "no area"),
        ({"zones": "a: 0,0 1,0 0,1 1,1"}, "crosses itself"),
        ({"zones": "a: 0,0 1,0 0,1", "lines": "a: 0,0 1,1"}, "both a line and a zone"),
        ({"floor_points": "0,0=0,0; 1,0=1,0; 1,1=1,1; 1,1=1,1"}, "only 3 different"),
        ({"floor_points": SQUARE.replace("0.1,0.9", "64,432")}, "shares of the image"),
        ({"floor_points": SQUARE.replace("=4,0", "=4m,0m")}, "'0.9,0.9=4m,0m'"),
        ({"anchor": "feet"}, "one of bottom, centre"),
    ],
)
def test_a_mistake_is_named(values, reason):
    with pytest.raises(InputError, match=reason):
        SiteSettings(**values)


PIECES = st.sampled_from([*"01,; =:a\n", "0.5", "0.5,1 ", "0,0 ", "1,0.2 ", "a: ", "-", "1e400"])


@given(st.sampled_from(["lines", "zones", "floor_points"]), st.lists(PIECES).map("".join))
def test_any_text_is_usable_or_refused(name, text):
    with contextlib.suppress(InputError):
        site = Site(SiteSettings(**{name: text}))
        assert site.update([], (64, 48)).events == []
        assert all(0 <= v <= 1 for count in site.counts for point in count.corners for v in point)


def test_a_value_is_read_as_its_settings_type_and_reaches_each_group():
    texts = ["threads=2", " classes = 0", "remove_shadows:=False", "min_size=1e-2"]
    detector, tracker = overridden(
        [DetectorSettings(), TrackerSettings()], parse_assignments(texts)
    )
    assert detector == DetectorSettings(threads=2, remove_shadows=False, min_size=0.01)
    assert tracker == TrackerSettings(threads=2, classes="0")


@given(st.sampled_from(list(DetectorSettings.definitions())), st.text(max_size=6))
def test_any_value_is_of_the_right_type_or_refused(name, text):
    with contextlib.suppress(InputError):
        (settings,) = overridden([DetectorSettings()], parse_assignments([f"{name}={text}"]))
        assert type(getattr(settings, name)) is type(getattr(DetectorSettings(), name))
