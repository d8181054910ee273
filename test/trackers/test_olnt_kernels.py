"""Each kernel of the OLNT tracker against its equation in plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from olnt_ros.boxes import Box
from olnt_ros.maps import PlacedMap
from olnt_ros.synthetic import texture
from olnt_ros.trackers.olnt import labels, signature, target
from olnt_ros.trackers.olnt.classifier import PixelClassifier
from olnt_ros.trackers.olnt.features import extract_features, whiten


@pytest.fixture
def random():
    return np.random.default_rng(0)


def opponent(patch):
    blue, green, red = np.moveaxis(patch.astype(float), 2, 0)
    return np.array([(blue + green + red) / 3, red - green, (red + green) / 2 - blue])


def test_pixel_features_are_colour_texture_and_gradients():
    patch = texture(21, 14, grain=2)
    features = extract_features(patch)
    assert_allclose(features[:3], opponent(patch), atol=1e-3)
    grey = opponent(patch)[0]
    cross = [grey[1:-1, 1:-1], grey[:-2, 1:-1], grey[2:, 1:-1], grey[1:-1, :-2], grey[1:-1, 2:]]
    down, across = np.abs(np.gradient(grey))[:, 1:-1, 1:-1]
    assert_allclose(features[3:, 1:-1, 1:-1], [np.std(cross, axis=0), across, down], atol=1e-2)
    assert_array_equal(features[3:, :, [0, -1]], features[3:, :, [1, -2]])


@pytest.mark.parametrize("cell", [2, 3])
def test_region_features_are_colour_moments(cell):
    patch = texture(18, 12, grain=2)
    regions = opponent(patch).reshape(3, 12 // cell, cell, 18 // cell, cell)
    expected = np.concatenate([regions.mean(axis=(2, 4)), regions.std(axis=(2, 4))])
    assert_allclose(extract_features(patch, cell), expected, atol=0.05)


def test_whitening(random):
    features, (offsets, gains) = random.random((6, 50), "f"), random.random((2, 6), "f")
    expected = (features - offsets[:, None]) * gains[:, None]
    whiten(features, offsets, gains)
    assert_allclose(features, expected, atol=1e-6)


def test_bins_quantise_colour_and_texture(random):
    features = random.normal(0, 0.6, (6, 500)).astype("f")
    bins = np.empty(500, np.uint32)
    labels.find_bins(features, bins)
    levels = np.clip(np.round(features[:3] / labels.BIN_WIDTH) + 8, 0, 15).astype(int)
    assert_array_equal(bins, np.ravel_multi_index((features[3] > 0, *levels), (2, 16, 16, 16)))


def test_a_histogram_takes_its_first_view_whole_and_then_forgets_slowly(random):
    bins, weights = random.integers(0, 9, (2, 80), np.uint32), random.random((2, 80), "f")
    first, second = (np.bincount(b, w, 9) / w.sum() for b, w in zip(bins, weights))
    histogram = np.zeros(9, "f")
    for view in zip([*bins, bins[0]], [*weights, 0 * weights[0]]):
        labels.blend_histogram(histogram, *view, 0.1)
    assert_allclose(histogram, 0.9 * first + 0.1 * second, atol=1e-6)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.floats(0, 0.999))
def test_samples_are_drawn_in_proportion_to_weight(weights, phase):
    weights, chosen = np.array(weights, "f"), np.empty(48, np.uint32)
    count = labels.draw_samples(weights, phase, chosen)
    assert count == (48 if weights.any() else 0)
    assert weights[chosen[:count]].all()
    drawn = np.bincount(chosen[:count], minlength=len(weights))
    assert_allclose(drawn, 48 * weights / max(weights.sum(), 1), atol=1.001)


def test_labels_follow_equations_1_and_2(random):
    histograms = (random.random((2, 60)) ** 8 / 100).astype("f")
    bins, chosen = random.integers(0, 60, (2, 200), np.uint32)
    result = np.empty(200, "f")
    labels.label_samples(histograms, bins, chosen, result)
    inside, outside = np.maximum(histograms[:, bins[chosen]], labels.EPSILON)
    assert_array_equal(result, np.where(np.log(inside / outside) > 0.6, 1, -1))


def test_frequencies_are_the_shares_of_each_side_that_have_a_cells_colour():
    patch = np.zeros((8, 8, 3), np.uint8)
    patch[:2] = 40, 50, 200
    inside = np.broadcast_to(np.arange(8)[:, None] < 4, (8, 8))
    classifier = PixelClassifier(patch)
    cells = classifier.features(patch)
    cells[3] = 0  # the edge between the colours would have a bin of its own
    classifier.learn(cells, inside, ~inside, 1.0)
    assert_allclose(classifier.frequencies(cells)[:, [0, 7], 4], [[0.5, 0.5], [0, 1]], atol=1e-6)


def test_centroid_follows_equation_18(random):
    model, posterior = random.random((8, 8), "f"), random.random((16, 16), "f")
    hidden = (random.random((16, 16)) < 0.2).astype("f")
    posterior *= 1 - hidden
    seen, unseen = posterior[5:13, 3:11], hidden[5:13, 3:11]
    weights = np.where(unseen, target.HIDDEN_WEIGHT * model, np.maximum(2 * seen - 1, 0)) * (
        model + target.FLOOR
    )
    y, x = (np.average(axis - 3.5, weights=weights) for axis in np.indices((8, 8)))
    expected = x, y, (seen > 0.6)[unseen == 0].mean(), unseen.mean()
    assert_allclose(target.centroid(model, posterior, hidden, 3, 5), expected, atol=1e-5)


def test_target_model_averages_equation_9_where_nothing_hides_it(random):
    model, posterior = random.random((8, 8), "f"), random.random((16, 16), "f")
    hidden = (random.random((16, 16)) < 0.2).astype("f")
    box = np.s_[5:13, 3:11]
    expected = np.where(hidden[box], model, 0.75 * model + 0.25 * (posterior[box] > 0.6))
    anchor = target.blend_target(model, posterior, hidden, 3.0, 5.0, 8.0, 8.0, 0.25)
    assert_allclose(model, expected, atol=1e-6)
    weights = expected * (expected + target.FLOOR)
    y, x = (np.average(axis - 3.5, weights=weights) for axis in np.indices((8, 8)))
    assert_allclose(anchor, (x, y), atol=1e-5)


def test_signatures_follow_equation_19(random):
    posterior, across, down = random.random((12, 20), "f"), np.zeros(20, "f"), np.zeros(12, "f")
    signature.signatures(posterior, 4.0, 2.0, 15.0, 9.0, across, down)
    assert_array_equal(across, (posterior[2:9] > 0.6).sum(axis=0))
    assert_array_equal(down, (posterior[:, 4:15] > 0.6).sum(axis=1))


def test_extent_bridges_a_gap_and_leaves_out_strays_and_neighbours():
    counts = np.array([9, 9, 9, 0, 0, 1, 4, 8, 0, 8, 8, 2, 0, 0, 9, 9], "f")
    assert signature.extent(counts, 6.0, 11.0, 2.0, 2.0) == (6.5, 11.25)


@given(*[st.integers(0, 20)] * 2, *[st.integers(5, 20)] * 2, st.floats(0.6, 1.4))
def test_a_rectangle_is_fitted_exactly_from_a_box_of_another_size(x, y, w, h, factor):
    values = np.zeros((40, 40), "f")
    values[y : y + h, x : x + w] = 1
    true = Box(x, y, w, h).rescaled(2, 3).shifted(-7, 50)
    fit = signature.fit_box(PlacedMap(values, Box(-7, 50, 80, 120)), true.grown(factor))
    assert fit == pytest.approx(true)


def test_unknown_colours_give_no_fit():
    unknown = PlacedMap(np.full((40, 40), 0.5, "f"), Box(0, 0, 40, 40))
    assert signature.fit_box(unknown, Box(10, 10, 20, 20)) is None
