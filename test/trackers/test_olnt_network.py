"""The RBF network against the paper's equations in plain NumPy, and the classifier around it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from olnt_ros.boxes import Box
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers.olnt import network as rbf
from olnt_ros.trackers.olnt.classifier import PixelClassifier
from olnt_ros.trackers.olnt.network import CLASS, MAX_NEURONS, WEIGHT, WIDTH, Network

FIRST_COVARIANCE = np.diag([1.0] + [rbf.SHAPE_VARIANCE] * 7)


def output(w, x):
    """Eq. 3 for one neuron, w = [α, μ, σ]."""
    return w[0] * np.exp(-np.sum((x - w[1:7]) ** 2, axis=-1) / (2 * w[7] ** 2))


def loss(y, predicted, risk):
    """Eq. 5."""
    margin = y * predicted
    return np.select(
        [margin < -1, margin < 0, margin < 1],
        [-((risk + 1) ** 2) * margin, (y - risk * predicted) ** 2, (y - predicted) ** 2],
    )


def kalman(w, covariance, x, innovation):
    """Eq. 13 to 16, with numerical derivatives."""
    slope = (
        np.array([output(w + step, x) - output(w - step, x) for step in 1e-6 * np.eye(8)]) / 2e-6
    )
    gain = covariance @ slope / (1.001 + slope @ covariance @ slope)
    covariance = (np.eye(8) - np.outer(gain, slope)) @ covariance + 1e-4 * FIRST_COVARIANCE
    return w + gain * innovation, covariance


def teach(network, places, labels):
    """Samples that differ in their first feature alone."""
    samples = np.zeros((6, len(places)), "f")
    samples[0] = places
    network.learn(samples, np.array(labels, "f"))
    return network


def test_gaussian_is_the_exponential():
    exponents = np.append(np.linspace(0, 20, 200), 1e9).astype("f")
    assert_allclose([rbf.gaussian(x) for x in exponents], np.exp(-exponents), atol=1e-4)


@given(st.sampled_from([-1.0, 1.0]), st.floats(-3, 3), st.floats(1, 2))
def test_hinge_loss_follows_equation_5(y, predicted, risk):
    assert rbf.hinge_loss(y, predicted, risk) == pytest.approx(loss(y, predicted, risk))


def test_posterior_follows_equations_3_7_and_8():
    random, network = np.random.default_rng(0), Network()
    samples = random.normal(0, 0.1, (6, 301)).astype("f")
    network.learn(samples, np.sign(samples[0]))
    total = sum(output(w, samples.T) for w in network.neurons.T if w[CLASS])
    assert total.min() < -1 and total.max() > 1
    assert_allclose(network.posterior(samples), (np.clip(total, -1, 1) + 1) / 2, atol=1e-3)


def test_a_mistake_grows_a_neuron_by_equations_10_to_12():
    network = teach(Network(), [0.0, 0.5], [1, -1])
    assert_allclose(network.neurons[:, 0], [1, 0, 0, 0, 0, 0, 0, rbf.MAX_WIDTH, 1])
    x, risk = np.array([0.26, 0, 0, 0, 0, 0]), network.risks[1]
    predicted = sum(output(w, x) for w in network.neurons.T[:2])
    teach(network, [0.26], [1])
    expected = [np.sqrt(loss(1, predicted, risk)), *x, 0.7 * 0.26, 1]
    assert_allclose(network.neurons[:, 2], expected, atol=1e-3)


def test_the_nearest_neuron_and_the_objector_follow_equations_13_to_16():
    network = teach(Network(), [0.0, 0.4, 3.0], [1, -1, 1])
    before, x = network.neurons[:8, :3].T.astype(float), np.array([0.1, 0, 0, 0, 0, 0])
    before[:, WIDTH] = network.neurons[WIDTH, :3] = 0.19
    innovation = 1 - sum(output(w, x) for w in before)
    teach(network, [0.1], [1])
    for j in (0, 1):
        w, covariance = kalman(before[j], FIRST_COVARIANCE, x, innovation)
        assert_allclose(network.neurons[:8, j], w, atol=2e-4)
        assert_allclose(network.covariances[j], covariance, rtol=2e-3, atol=1e-8)
    assert_allclose(network.neurons[:8, 2], before[2])


def test_an_idle_neuron_is_pruned_by_samples_of_its_own_class_only():
    network = teach(Network(), [0.0, 2.0, 4.0], [1, 1, -1])
    teach(network, [0.0] * (rbf.PRUNE_AFTER - 1), [1] * (rbf.PRUNE_AFTER - 1))
    assert_array_equal(network.neurons[CLASS, :3], [1, 1, -1])
    teach(network, [0.0] * 2, [1] * 2)
    assert_array_equal(network.neurons[CLASS, :3], [1, 0, -1])


def test_a_full_network_gives_up_the_longest_idle_neuron():
    network = teach(Network(), range(MAX_NEURONS), [1] * MAX_NEURONS)
    teach(network, [5.0] * rbf.REPLACE_AFTER + [-9.0], [1] * rbf.REPLACE_AFTER + [-1])
    assert_allclose(network.neurons[[WEIGHT, 1, CLASS], 0], [-1, -9, -1], atol=1e-3)
    assert (network.neurons[CLASS, 1:] == 1).all()


def test_risks_follow_equation_6_within_bounds():
    posteriors, labels = np.array([0.9, 0.7, 0.1, 0.2], "f"), np.array([1, 1, -1, -1], "f")
    risks = np.ones(2, "f")
    rbf.adapt_risks(posteriors, labels, risks)
    expected = np.mean(1 / (1.01 - posteriors[2:])), np.mean(1 / (posteriors[:2] + 0.01))
    assert_allclose(risks, expected, rtol=1e-5)
    rbf.adapt_risks(posteriors, -labels, risks)
    assert_allclose(risks, rbf.MAX_RISK)


@pytest.mark.parametrize("cell", [1, 2])
def test_the_classifier_tells_a_grey_object_by_its_texture_alone(cell):
    side, rough = 48 * cell, np.random.default_rng(0).integers(60, 180, (24 * cell, 24 * cell, 1))
    smooth = texture(side, side, grain=16 * cell, contrast=35)[..., :1]
    box = Box(12, 12, 24, 24).rescaled(cell, cell)
    patch = render(smooth.repeat(3, 2), [(rough.astype(np.uint8).repeat(3, 2), box)])
    inside = np.pad(np.ones((24, 24), bool), 12)
    classifier = PixelClassifier(patch, cell=cell)
    features = classifier.features(patch)
    classifier.learn(features, inside, ~inside, 1.0)
    found = classifier.posterior(features) > 0.6
    assert found[inside].mean() > 0.8 and found[~inside].mean() < 0.1


def test_the_classifier_learns_a_new_colour_and_nothing_from_empty_masks():
    box, inside = Box(12, 12, 24, 24), np.pad(np.ones((24, 24), bool), 12)
    red, blue = (render(texture(48, 48), [(sprite(c), box)]) for c in ((0, 0, 200), (200, 0, 0)))
    classifier = PixelClassifier(red)
    classifier.learn(classifier.features(red), inside, ~inside, 1.0)
    features = classifier.features(blue)
    before = classifier.posterior(features)
    classifier.learn(features, inside & False, inside & False, 0.1)
    assert_array_equal(classifier.posterior(features), before)
    for _ in range(20):
        classifier.learn(features, inside, ~inside, 0.1)
    assert before[inside].mean() < 0.55 and classifier.posterior(features)[inside].mean() > 0.85
