"""Each kernel of the validation tracker against its equation in plain NumPy."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import map_coordinates
from scipy.optimize import least_squares

from olnt_ros.boxes import Box
from olnt_ros.synthetic import texture
from olnt_ros.trackers.validation import distance
from olnt_ros.trackers.validation.affine import box_of, cut_patches, pose_of
from olnt_ros.trackers.validation.colour import CELLS, ColourCells
from olnt_ros.trackers.validation.distance import LAMBDA, MAX_COST, soft_threshold_fit
from olnt_ros.trackers.validation.particles import DAMPING, ParticleFilter
from olnt_ros.trackers.validation.subspace import COMPONENTS, Subspace


@pytest.fixture
def random():
    return np.random.default_rng(0)


@given(*[st.floats(-1e4, 1e4)] * 2, *[st.floats(2, 8192)] * 2)
def test_a_box_survives_being_a_pose(x, y, w, h):
    assert box_of(pose_of(Box(x, y, w, h))) == pytest.approx((x, y, w, h), abs=1e-6)


@pytest.mark.parametrize("smooth", [False, True])
@given(st.floats(-50, 250), st.floats(-3, 3), st.floats(-0.3, 0.3))
def test_patches_are_cut_through_the_affine_map(smooth, x, angle, skew):
    image = texture(64, 64)[..., 0].astype("f")
    box, region = Box.around(x + 0.0137, 90.0137, 41, 67), Box(10, 20, 128, 192)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    matrix = turn @ [[1, skew], [0, 1]] @ np.diag([box.w, box.h])
    grid = (np.indices((8, 8))[::-1].reshape(2, -1) + 0.5) / 8 - 0.5
    places = ((matrix @ grid).T + box.centre - region[:2]) * 64 / region[2:] - 0.5
    expected = map_coordinates(image, places.T[::-1], order=int(smooth), mode="nearest")
    patch = cut_patches(image, region, pose_of(box, angle, skew)[None], 8, smooth)[0]
    assert np.isclose(patch, expected, atol=0.05).sum() >= 64 - (not smooth)  # one may be a tie


def test_the_fit_is_the_least_soft_threshold_squares_solution(random):
    basis = np.linalg.qr(random.normal(size=(256, 5)))[0].T.astype("f")
    mean = random.random(256, "f")
    patch = (mean + random.normal(size=5) @ basis + random.normal(0, 0.02, 256)).astype("f")
    patch[:40] += 0.8
    patch[-30:] = np.nan

    def residual(x):
        return (patch - mean - x @ basis)[:-30]

    r = residual(least_squares(residual, np.zeros(5), loss="huber", f_scale=LAMBDA).x)
    s = np.sign(r) * np.maximum(np.abs(r) - LAMBDA, 0)
    costs = np.minimum((r - s) ** 2 / 2 + LAMBDA * np.abs(s), MAX_COST)
    distances, residuals = soft_threshold_fit(patch[None], mean, basis, 40)
    assert_allclose(residuals[0, :-30], r, atol=1e-3)
    assert np.isnan(residuals[0, -30:]).all()
    assert distances[0] == pytest.approx((costs.sum() / MAX_COST + 30 / 2) / 256, rel=1e-2)


def test_correlation_leaves_out_hidden_pixels_and_is_0_for_a_flat_patch(random):
    template = random.random(1024, "f")
    patches = np.array([3 * template + random.random(1024) + 2, np.ones(1024)], "f")
    patches[0, :300] = np.nan
    expected = np.corrcoef(patches[0, 300:], template[300:])[0, 1]
    assert_allclose(distance.correlations(patches, template), [expected, 0], atol=1e-3)


def test_incremental_pca_equals_pca_of_all_patches(random):
    patches = random.random((13, 1024), "f")
    model = Subspace.of(patches[0])
    for batch in np.split(patches[1:], 3):
        model = model.updated(batch, keep=1.0)
    _, values, rows = np.linalg.svd(patches - patches.mean(axis=0), full_matrices=False)
    assert_allclose(model.mean, patches.mean(axis=0), atol=1e-5)
    assert_allclose(model.singular_values, values[:12], rtol=1e-4)
    assert_allclose(model.basis.T @ model.basis, rows[:12].T @ rows[:12], atol=1e-5)


def test_the_subspace_forgets_and_stays_small_and_orthonormal(random):
    model = Subspace.of(np.full(1024, 9, "f"))
    for _ in range(30):
        model = model.updated(random.random((5, 1024), "f"), keep=0.7)
    assert model.mean.mean() == pytest.approx(0.5, abs=0.02)
    for basis in (model.basis, model.halved().basis):
        assert_allclose(basis @ basis.T, np.eye(COMPONENTS), atol=1e-4)
    assert_allclose(
        model.halved().mean, model.mean.reshape(16, 2, 16, 2).mean((1, 3)).ravel(), 1e-5
    )


def test_colour_distance_is_bhattacharyyas():
    patches = [texture(CELLS, CELLS, (100, 120, red), seed=red) for red in (120, 130)]
    region, box = Box(0, 0, CELLS, CELLS), Box(10, 20, 30, 25)
    ours = [ColourCells(patch, region, None).histograms(box) for patch in patches]
    theirs = [
        cv2.calcHist([p[20:45, 10:40]], [0, 1, 2], None, [16] * 3, [0, 256] * 3) for p in patches
    ]
    p, q = (histogram.ravel() / histogram.sum() for histogram in theirs)
    assert_allclose(ours[0].inside, p, atol=1e-6)
    assert ours[0].distance(ours[1]) == pytest.approx(math.sqrt(1 - np.sqrt(p * q).sum()), 1e-4)


def test_prediction_follows_equations_2_and_3_in_real_time():
    particles = ParticleFilter(Box(100, 100, 40, 40), seed=0)
    step = np.array([6, -2, 0.1, 0.05, 0.02, 0])
    particles.advance(particles.pose + step, dt=0.1)
    assert_allclose(particles.predict(0.2), particles.pose + 2 * DAMPING * step)


def test_the_filter_finds_all_six_parameters():
    particles = ParticleFilter(Box(100, 100, 40, 40), seed=0)
    units = np.array([1, 1, 0.01, 0.01, 0.004, 0.002])
    true = particles.pose + 10 * units

    def cost(poses, fine):
        return np.square((poses - true) / units).sum(axis=1)

    for _ in range(20):
        particles.advance(particles.estimate(particles.predict(0.04), 0.04, cost), 0.04)
    assert np.abs((particles.pose - true) / units).max() < 1
