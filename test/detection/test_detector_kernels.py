"""The kernels against their formulas in plain NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.barrier import barrier_distances
from olnt_ros.detection import background as model
from olnt_ros.detection.alignment import STILL, Landmarks
from olnt_ros.detection.lighting import even_lighting, fit_lighting, median
from olnt_ros.detection.parameters import Parameters
from olnt_ros.detection.pictures import working_image
from olnt_ros.detection.regions import AREA, PERIMETER, connected_regions, paint
from olnt_ros.detection.shapes import solid_shapes
from olnt_ros.synthetic import texture


def planes(seed, contrast=20.0):
    return working_image(texture(160, 120, seed=seed, contrast=contrast), 512)


P = Parameters()
NOTHING = np.zeros((120, 160), np.uint8)


@given(st.lists(st.integers(-9, 9), min_size=1))
def test_median(values):
    assert median(np.array(values, np.float32)) == sorted(values)[len(values) // 2]


@given(st.integers(0, 999))
def test_barriers_are_the_range_of_colours_on_the_way_out(seed):
    levels = np.random.default_rng(seed).integers(0, 256, (3, 5), np.uint8)
    y, x = np.mgrid[:9, :9]
    ring = 4 - np.maximum(abs(y - 4), abs(x - 4))
    ranges = np.maximum.accumulate(levels, 1) - np.minimum.accumulate(levels, 1)
    assert (barrier_distances(levels[:, ring]) == ranges.max(axis=0)[ring]).all()


@given(st.integers(0, 999), st.floats(0, 1), st.integers(1, 25))
def test_regions_are_opencvs(seed, density, width):
    mask = np.uint8(255) * (np.random.default_rng(seed).random((13, width)) < density)
    stats = cv2.connectedComponentsWithStats(mask, connectivity=4)[2][1:]
    runs, shapes = connected_regions(mask)
    ours = sorted(map(tuple, shapes[:, : AREA + 1]))
    assert ours == sorted((x, y, x + w, y + h, area) for x, y, w, h, area in stats)
    padded = np.pad(mask > 0, 1)
    assert shapes[:, PERIMETER].sum() == np.diff(padded, axis=0).sum() + np.diff(padded).sum()
    painted = np.zeros_like(mask)
    paint(runs, np.ones(len(shapes), bool), painted)
    assert (painted == mask).all()


def test_closing_fills_holes_and_slits_but_joins_no_neighbours_of_like_size():
    whole = NOTHING.copy()
    whole[20:70, 20:60] = whole[20:70, 62:100] = 255
    mask = whole.copy()
    mask[30:50, 30:50] = mask[20:50, 80:82] = 0
    assert len(solid_shapes(mask, connected_regions(mask), NOTHING, P).shapes) == 2
    assert (mask == whole).all()


def test_change_is_the_residuals_over_their_tolerances():
    known, seen = planes(1, 30), planes(2)
    background = model.Background(known, P)
    background.variance[:] = np.random.default_rng(0).uniform(0, 50, background.variance.shape)
    change = background.compare(seen, even_lighting(120, 160)._replace(noise=2.0))

    known, seen = known.astype(float), seen.astype(float)
    ratio = np.minimum((seen.mean(0) + 8) / (known.mean(0) + 8), 1.5)
    colour = (((seen - seen[1]) - ratio * (known - known[1])) ** 2).sum(0)
    steps = (2 * np.array(np.gradient(known[1]))) ** 2
    shared = (P.brightness_share * background.contrast * known[1]) ** 2
    shared += P.edge_share**2 * steps.sum(0)
    floor = background.contrast**2 + (P.frame_deviations * 2.0 / P.brightness_floor) ** 2
    own = P.pixel_deviations**2 * background.variance
    score = (seen - known).mean(0) ** 2 / (floor * P.brightness_floor**2 + shared + own[0])
    score += colour / (floor * P.colour_floor**2 + shared / 4 + own[1])
    expected = np.minimum(model.TOLERANCE * np.sqrt(score), 255)
    assert np.abs(change - expected)[1:-1, 1:-1].max() < 1.01


def test_learning_is_a_running_mean_that_follows_the_update_mask():
    known = planes(1)
    background, light = model.Background(known, P), even_lighting(120, 160)
    updates = np.zeros((120, 160), np.uint8)
    updates[:, :4] = model.LEARN, model.KEEP, model.RESTLESS, model.SLOW
    background.learn(known + 10, light, updates, 0.1)
    rate, slow = 1 - np.exp(-0.1 / 1.1), 10 * P.slow_learning
    assert np.allclose(
        (background.colour - known)[..., :4], [10, 0, slow, slow] * np.array(rate), atol=1e-3
    )
    assert np.allclose(background.variance[0, :, :4], [100, 0, 100, 0] * np.array(rate), atol=0.01)


@pytest.mark.parametrize(
    ("gain", "offset"), [((0.5, 0.6, 0.7), 0), ((1, 1, 1), 30), ((1.3,) * 3, -25)]
)
def test_lighting_is_recovered_past_an_object(gain, offset):
    known = planes(1).astype(np.float32)
    seen = np.rint(np.array(gain)[:, None, None] * known + offset).astype(np.uint8)
    shown = seen.copy()
    shown[:, 30:70, 40:70] = 20
    light = fit_lighting(shown, known, np.zeros_like(known[0]), NOTHING)
    predicted = light.gain[:, None, None] * light.field.repeat(4, axis=0) * known + light.offset
    assert np.abs(predicted - seen).mean() < 1.5


@given(st.floats(-8, 8), st.floats(-8, 8), st.floats(-1, 1))
def test_alignment_recovers_a_shift_and_a_turn(dx, dy, degrees):
    green = planes(1)[1]
    warp = cv2.getRotationMatrix2D((80, 60), degrees, 1.0)
    warp[:, 2] += dx, dy
    moved = cv2.warpAffine(green, warp, (160, 120), borderMode=cv2.BORDER_REFLECT)
    known = green.astype(np.float32)
    found = Landmarks(known).align(moved, even_lighting(120, 160), NOTHING, STILL)
    assert np.abs((found.warp - warp) @ [[40, 120], [30, 90], [1, 1]]).max() < 0.6
