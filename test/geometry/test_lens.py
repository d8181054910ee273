from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.errors import InputError
from olnt_ros.geometry.depth import Depths
from olnt_ros.geometry.lens import Lens
from olnt_ros.geometry.localizer import Localizer, TrackedBox

LENSES = {
    "plumb_bob": [-0.32, 0.12, 0.002, -0.001, -0.015],
    "rational_polynomial": [0.5, -2.6, 0.0007, -0.0002, 1.5, 0.38, -2.4, 1.43],
    "equidistant": [-0.01, 0.04, -0.04, 0.007],
}


def info(model="plumb_bob", d=(), roi=(0, 0, 0, 0), focal=400.0):
    return SimpleNamespace(
        width=640,
        height=480,
        distortion_model=model,
        d=list(d),
        k=[focal, 0, 319.5, 0, focal, 239.5, 0, 0, 1],
        p=[200, 0, 319.5, 0, 0, 200, 239.5, 0, 0, 0, 1, 0],
        roi=SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi))),
    )


def place(lens, boxes, depths=None):
    objects = {number: TrackedBox(box, depths=depths) for number, box in boxes.items()}
    return Localizer().locate(lens, (640, 480), objects, 0.0)


def pixel_of(model, x, y):
    """The models as the OpenCV manual writes them."""
    d, r2 = LENSES[model], x * x + y * y
    if model == "equidistant":
        angle = np.arctan(np.sqrt(r2))
        bent = angle * np.polyval([*d[::-1], 1], angle**2)
        seen = np.array([x, y]) * (bent / np.sqrt(r2) if r2 > 1e-12 else 1)
    else:
        k1, k2, p1, p2, k3, k4, k5, k6 = [*d, 0, 0, 0][:8]
        radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
        across = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
        seen = np.array([across, y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y])
    return seen * 400 + (320, 240)


@pytest.mark.parametrize("model", LENSES)
@given(x=st.floats(-1.1, 1.1), y=st.floats(-0.8, 0.8))
def test_a_ray_leads_back_to_its_point(model, x, y):
    lens = Lens.from_info(info(model, LENSES[model]))
    assert lens.rays(pixel_of(model, x, y)[None], (640, 480))[0] == pytest.approx((x, y), abs=1e-4)


def test_a_rectified_image_uses_the_projection_alone():
    lens = Lens.from_info(info("equidistant", LENSES["equidistant"]), rectified=True)
    assert lens.rays(np.array([[520.0, 140.0]]), (640, 480))[0] == pytest.approx((1, -0.5))


def test_a_binned_region_of_the_sensor():
    lens = Lens.from_info(info(roi=(320, 240, 200, 100)))
    assert lens.rays(np.array([[100.0, 50.0]]), (100, 50))[0] == pytest.approx((0.5, 0.25))


def test_beyond_the_field_of_a_calibration_nothing_is_invented():
    lens = Lens.from_info(info(d=[-0.5, 0, 0, 0, 0]))  # shows nothing past 218 pixels from centre
    boxes = {1: Box.around(600, 240, 10, 10), 2: Box.around(330, 240, 10, 10)}
    assert list(place(lens, boxes)) == [2]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (info(focal=0.0), "no calibration"),
        (info(d=[np.nan] * 5), "no calibration"),
        (info("double_sphere", [0.1, 0.5]), "'double_sphere'"),
    ],
)
def test_an_unusable_calibration_is_refused(bad, reason):
    with pytest.raises(InputError, match=reason):
        Lens.from_info(bad)


def test_bearings_are_positive_to_the_left_and_upwards():
    lens = Lens.from_info(info(focal=200.0))
    boxes = {1: Box.around(120, 240, 10, 10), 2: Box.around(320, 40, 10, 10)}
    left, above = place(lens, boxes).values()
    assert left[:5] == pytest.approx((np.pi / 4, 0, None, None, None))
    assert above[:2] == pytest.approx((0, np.pi / 4))


def test_the_second_camera_of_a_stereo_pair_gives_positions_in_the_frame_of_the_first():
    right = info()
    right.p[3], right.p[7] = -200 * 0.12, -200 * 0.01
    point = np.array([0.5, -0.2, 2.0, 1])
    u, v, w = np.reshape(right.p, (3, 4)) @ point
    box = Box.around(u / w + 0.5, v / w + 0.5, 20, 20)
    found = place(Lens.from_info(right, rectified=True), {1: box}, Depths(np.float32([2])))[1]
    assert found.position == pytest.approx(point[:3])
