import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pinhole import SIZE, Pinhole

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.floor import Floor
from olnt_ros.geometry.lens import Lens
from olnt_ros.scene import Track
from olnt_ros.settings.site import SiteSettings, parse_floor_points
from olnt_ros.site.site import Site
from olnt_ros.trackers import State

CAMERAS = st.builds(
    Pinhole,
    height=st.floats(0.05, 50),
    tilt=st.floats(0.5, math.pi / 2),
    origin=st.sampled_from([(0, 0), (-30, 7), (500_000, 5_400_000)]),
)
SLOPES = st.tuples(st.floats(-0.6, 0.6), st.floats(-0.2, 0.5))
WIDE = Pinhole(distortion=-0.22)


def locate(text, box, lens=None, anchor="bottom", size=SIZE):
    return Floor(parse_floor_points(text), lens).locate(np.array([box], float), size, anchor)[0]


@given(CAMERAS, SLOPES, st.integers(4, 6))
def test_a_foot_is_put_where_it_stands(camera, slopes, count):
    place = camera.place(*slopes)
    found = locate(camera.floor_points(count), camera.box(*place))
    assert math.dist(found[:2], place) < 1e-3 * camera.height


@given(SLOPES, st.floats(0.2, 5))
def test_from_above_an_object_stands_at_its_centre_at_any_resolution(slopes, scale):
    camera = Pinhole(tilt=math.pi / 2)
    place = camera.place(*slopes)
    box = Box.around(*camera.pixel(*place), 42, 30).rescaled(scale, scale)
    size = round(640 * scale), round(480 * scale)
    found = locate(camera.floor_points(), box, anchor="centre", size=size)
    assert found[[0, 1, 5]] == pytest.approx([*place, 0.4], abs=0.03)


def test_a_wide_lens_is_undistorted_and_refused_without_its_calibration():
    floor = Floor(parse_floor_points(WIDE.floor_points()), Lens.from_info(WIDE.info()))
    places = [WIDE.place(x, y) for x in np.linspace(-0.75, 0.75, 7) for y in (-0.3, 0.1, 0.55)]
    found = floor.locate(np.array([WIDE.box(*place) for place in places]), SIZE, "bottom")
    assert np.abs(found[:, :2] - places).max() < 0.01
    with pytest.raises(InputError, match="calibration"):
        Floor(parse_floor_points(WIDE.floor_points()))


def test_the_covariance_is_that_of_noisy_boxes():
    camera, random = Pinhole(tilt=0.45), np.random.default_rng(0)
    floor = Floor(parse_floor_points(camera.floor_points()))
    boxes = np.tile(camera.box(2, 7, 40, 100), (4000, 1))
    boxes[1:, :2] += random.normal(size=(3999, 2)) * (0.15 * 40, 0.05 * 100)
    found = floor.locate(boxes, SIZE, "bottom")
    assert found[0, 2:5] == pytest.approx(np.cov(found[:, :2].T).ravel()[[0, 1, 3]], rel=0.15)


def test_a_place_far_from_the_floor_points_is_less_sure():
    near = "0.4,0.4=4,4; 0.5,0.4=5,4; 0.5,0.5=5,5; 0.4,0.5=4,5"
    wide = "0,0=0,0; 1,0=10,0; 1,1=10,10; 0,1=0,10"
    box = Box(500, 380, 10, 20)
    assert locate(near, box)[:2] == pytest.approx(locate(wide, box)[:2], abs=1e-3)
    assert locate(near, box)[2] > 25 * locate(wide, box)[2]


@pytest.mark.parametrize("box", [Box(300, 400, 30, 80), Box(300, 5, 9, 20), Box(300, 13, 9, 30)])
def test_a_foot_that_is_cut_off_or_not_clear_of_the_horizon_has_no_place(box):
    camera = Pinhole(tilt=0.45)  # its horizon is at row 37
    assert np.isnan(locate(camera.floor_points(), box)).all()


@given(st.integers(0, 5), st.floats(0, 2 * math.pi))
def test_the_one_wrong_point_is_named_with_its_miss(wrong, angle):
    points = parse_floor_points(Pinhole(tilt=1.0).floor_points())
    x, y = points[wrong].floor
    points[wrong] = points[wrong]._replace(floor=(x + 3 * math.cos(angle), y + 3 * math.sin(angle)))
    with pytest.raises(InputError, match=r"residual of \d") as refusal:
        Floor(points)
    assert re.search(f"worst is {points[wrong]}, which the others put 3.00 m", str(refusal.value))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("0,0=0,0; 0.2,0.2=1,1; 0.5,0.5=2,2; 1,1=3,3", "collinear on the floor.*residual.*worst"),
        ("0,1=0,0; 0.5,1=2,0; 1,1=4,0; 0.5,0.2=2,5", "collinear on the floor: 3 of 4"),
        ("0,0.9=0,0; 0.5,0.901=4,0; 1,0.9=4,4; 0.5,0.2=0,4", "collinear in the image"),
        ("0.1,0.9=0,0; 0.9,0.9=4,0; 0.7,0.4=0,5; 0.3,0.4=4,5", "swapped"),
        ("0,0=0,0; 1,0=4,0; 1,1=4,4; 0,1=0,4; 0.4,0.5=3,2", "worst is 0.4,0.5=3,2.*sixth point"),
    ],
)
def test_points_that_fix_no_floor_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        Floor(parse_floor_points(text))


GRID = st.sampled_from([0, 0.25, 0.5, 1])


@given(st.lists(st.tuples(GRID, GRID, GRID, GRID), min_size=4, max_size=6, unique=True))
def test_any_points_are_refused_or_map_onto_their_places(points):
    text = "; ".join("{},{}={},{}".format(*point) for point in points)
    try:
        floor = Floor(parse_floor_points(text))
    except InputError:
        return
    boxes = np.array([Box.around(u * 640, v * 480, 0.1, 0.1) for u, v, _, _ in points])
    misses = floor.locate(boxes, SIZE, "centre")[:, :2] - np.array(points)[:, 2:]
    assert not (np.abs(misses) > 0.1).any()


def walk(velocity, fps, seconds=3, noise=0.0, hidden=()):
    camera, random = Pinhole(), np.random.default_rng(1)
    site, places = Site(SiteSettings(floor_points=camera.floor_points())), []
    for time in np.arange(0, seconds, 1 / fps):
        box = camera.box(-2 + velocity[0] * time, 5 + velocity[1] * time, 35, 100)
        track = Track("1", 1, box.shifted(*random.normal(0, noise, 2)))
        if hidden and hidden[0] < time < hidden[1]:
            track = Track("1", 1, box, state=State.LOST, placed=False)
        places.append(site.update([track], SIZE, 1 + time).places.get(1))
    return places


@pytest.mark.parametrize("fps", [5, 30])
@pytest.mark.parametrize("velocity", [(0, 0), (1.2, 0.5)])
def test_the_speed_is_steady_on_noisy_boxes_and_unknown_at_first(velocity, fps):
    places = walk(velocity, fps, noise=2)
    assert math.isnan(places[0].speed)
    speeds = np.array([place.speed for place in places[fps:]])
    assert np.abs(speeds - math.hypot(*velocity)).max() < 0.25


def test_a_lost_track_has_no_place_and_no_leap_in_speed_after():
    places = walk((1.0, 0), 10, hidden=(1, 2))
    assert places[11:20] == [None] * 9
    assert [place.speed for place in places[20:]] == pytest.approx([1] * 10, abs=0.05)
