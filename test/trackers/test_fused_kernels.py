"""Each kernel of the fused tracker against its formula in plain NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from olnt_ros import synthetic
from olnt_ros.boxes import Box
from olnt_ros.maps import PlacedMap
from olnt_ros.trackers.fused import correlation, features, fourier, peaks, pixels, template
from olnt_ros.trackers.fused.pose import Grid, Pose

FREQUENCIES = len(correlation.LABEL)
poses = st.builds(
    Pose, st.floats(0, 99), st.floats(0, 99), st.floats(5, 60), st.floats(5, 60), st.floats(-3, 3)
)
shares = st.floats(-2, 2)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def spectra(random, count):
    shape = (count, features.CHANNELS, 2 * FREQUENCIES)
    return random.normal(size=shape).astype(np.float32).view(np.complex64)


def test_features_are_pooled_harmonics_of_the_gradient():
    patch = synthetic.texture(40, 31, (60, 120, 180), grain=4)
    grey = patch @ [0.114, 0.587, 0.299]
    gradient = (grey[1:-1, 2:] - grey[1:-1, :-2]) + 1j * (grey[2:, 1:-1] - grey[:-2, 1:-1])
    terms = [abs(gradient)]
    for order in features.HARMONICS:
        harmonic = abs(gradient) * np.exp(1j * order * np.angle(gradient))
        terms += [harmonic.real, harmonic.imag]
    terms += list(patch[1:-1, 1:-1].transpose(2, 0, 1))
    tent = np.outer(features.TENT, features.TENT)[None]
    cells = ndimage.convolve(np.array(terms, float), tent)[:, 2:-2:3, 2:-2:3]

    energy = ndimage.convolve(cells[0] ** 2, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    floor = features.GRADIENT_NOISE + features.CLUTTER_SHARE * cells[0].mean()
    b, g, r = cells[-3:]
    total = b + g + r
    chroma = np.array([r - g, (r + g) / 2 - b]) / (total + features.DARKNESS)
    expected = np.array(
        [
            *cells[:-3] / (np.sqrt(energy) + floor),
            total / (total.std() + features.BRIGHTNESS_NOISE),
            *(plane / (plane.std() + features.CHROMA_NOISE) for plane in chroma),
        ]
    )
    expected = (expected - expected.mean((1, 2), keepdims=True)) * features.GAINS[:, None, None]
    np.testing.assert_allclose(features.describe(patch), expected, atol=2e-3)


def test_the_transform_is_the_fft_within_its_band(random):
    side, band = fourier.SIDE, fourier.BAND
    values = random.normal(size=(side, side)).astype(np.float32)
    transform = fourier.Transform(np.arange(side), np.arange(side))
    full = np.fft.rfft2(values)
    np.testing.assert_allclose(transform.forward(values), full[fourier.DOWN, : band + 1], atol=1e-3)
    full[band + 1 : -band] = full[:, band + 1 :] = 0
    restored = transform.inverse(transform.forward(values))
    np.testing.assert_allclose(restored, np.fft.irfft2(full), atol=1e-4)


def test_the_filter_step_solves_its_normal_equations(random):
    mean, cropped, dual, out = spectra(random, 4)
    variance = random.random(mean.shape, np.float32)
    correlation.fit(mean, variance, correlation.LABEL, cropped, dual, 3.0, 2.0, out)
    for n in range(0, FREQUENCIES, 37):
        m = mean[:, n]
        system = np.outer(m.conj(), m) + np.diag(3 + 2 * variance[:, n])
        target = m.conj() * correlation.LABEL[n] + 3 * (cropped[:, n] - dual[:, n])
        np.testing.assert_allclose(
            out[:, n] - dual[:, n], np.linalg.solve(system, target), atol=1e-4
        )


def test_samples_are_centred_and_averaged(random):
    sample, mean = spectra(random, 2)
    variance = random.random(mean.shape, np.float32)
    turns = (1.5 * fourier.ACROSS - 0.25 * fourier.DOWN[:, None]).reshape(-1) / fourier.SIDE
    change = sample * np.exp(2j * np.pi * turns) - mean
    expected = mean + 0.2 * change, 0.8 * variance + 0.2 * abs(change) ** 2
    correlation.blend_sample(sample, 1.5, -0.25, 0.2, mean, variance)
    np.testing.assert_allclose(mean, expected[0], atol=1e-4)
    np.testing.assert_allclose(variance, expected[1], atol=1e-4)


def test_products_are_summed_over_channels(random):
    first, second = spectra(random, 2)
    total = np.zeros(FREQUENCIES, np.complex64)
    correlation.sum_products(first, second, 0.5, total)
    np.testing.assert_allclose(total, 0.5 * (first * second).sum(0), atol=1e-4)


def test_template_correlation_is_pearsons(random):
    first, noise = random.normal(1, 1, (2, features.CHANNELS, 50)).astype(np.float32)
    second, weights = first + noise, random.random(50, np.float32)
    a, b = (x - np.average(x, 1, weights)[:, None] for x in (first, second))
    expected = (weights * a * b).sum() / np.sqrt((weights * a * a).sum() * (weights * b * b).sum())
    assert template.correlation(first, second, weights) == pytest.approx(expected, abs=1e-4)


def test_the_damped_solver_agrees_with_numpy(random):
    rows = random.normal(size=(20, 6))
    full = (rows.T @ rows)[:5]
    expected = np.linalg.solve(full[:, :5] * (1 + 0.1 * np.eye(5)), full[:, 5])
    system = np.triu(full)
    template.solve_damped(system, 0.1)
    np.testing.assert_allclose(system[:, 5], expected, atol=1e-5)


@pytest.mark.parametrize("unknown", range(5))
def test_alignment_undoes_a_small_change_of_pose(unknown):
    frame, pose = synthetic.texture(200, 200, grain=12, contrast=40), Pose(100, 100, 60, 50, 0.3)
    grid = Grid.fitting(pose, 12, 1.5)

    def view(pose):
        return features.describe(features.sample_cells(frame, pose, grid)).reshape(14, -1)

    change = 0.03 * np.eye(5)[unknown]
    model = template.Template(view(pose), grid)
    step = model.alignment(view(pose.changed(*change)), template.support_of(grid, 1.3))
    np.testing.assert_allclose(step, -change, atol=0.013)


def test_distance_from_the_centre_is_charged():
    out = np.empty((5, 7), np.float32)
    peaks.distance_costs(2.0, 0.3, 0.1, out)
    squared = (np.arange(7) - 3) ** 2 + (np.arange(5)[:, None] - 2) ** 2
    np.testing.assert_allclose(out, -0.3 * squared / (4 + squared) - 0.1 * squared, atol=1e-6)


def test_the_best_cell_is_the_argmax(random):
    response, bias = random.random((2, 9, 7), np.float32)
    assert peaks.best_of(response, bias)[::-1] == divmod((response + bias).argmax(), 7)


def test_samples_are_weighted_by_their_place():
    weights = np.empty((2, 20, 30), np.float32)
    pixels.sample_weights(14.0, 9.0, 4.1, 2.1, 1.2, 2.0, 0.05, weights)
    u, v = abs(np.arange(30) - 14) / 4.1, abs(np.arange(20)[:, None] - 9) / 2.1
    reach = np.maximum(u, v)
    np.testing.assert_allclose(weights[0], np.clip(1.15 - u * u - v * v, 0, 1), atol=1e-5)
    np.testing.assert_allclose(weights[1], np.select([reach < 1.2, reach < 2], [0, 1], 0.05))


def test_peaks_are_found_nearby_and_between_cells():
    ys, xs = np.mgrid[:20, :20].astype(np.float32)
    response = -((xs - 8.3) ** 2) - (ys - 11.6) ** 2
    assert peaks.highest(response, 3.0, 12.0, 2, 2) == (5, 12)
    assert peaks.refined(response, 8, 12) == pytest.approx((8.3, 11.6), abs=1e-4)


@given(poses, shares, shares)
def test_an_offset_undoes_a_change(pose, right, down):
    assert pose.offset(pose.changed(right, down).centre) == pytest.approx((right, down), abs=1e-9)


@given(poses)
def test_a_quarter_turn_swaps_the_sides(pose):
    _, _, w, h = pose._replace(angle=pose.angle + math.pi / 2).box
    assert (h, w) == pytest.approx(pose.box[2:])


def test_a_grid_reads_a_mask_along_its_own_axes():
    mask = PlacedMap(np.array([[1, 2], [3, 4]], np.uint8), Box(10, 10, 40, 40))
    turned = Grid(2, 2, 2, 2).sample(mask, Pose(30, 30, 40, 40, math.pi / 2))
    assert turned.tolist() == [[2, 4], [1, 3]]
