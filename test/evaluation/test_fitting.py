"""What the cross-validation and the fit of the fused tracker rely on."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from benchmarks import calibration, stretches
from benchmarks.clips import FOLDS, folds, source_video
from benchmarks.fitted import load_folds
from benchmarks.sequences import Sequence
from olnt_ros.synthetic import texture
from olnt_ros.trackers.fused.confidence import updated

COUNT = 12


def test_clips_of_one_recording_share_a_fold(data):
    fold_of, by_source = folds(), defaultdict(set)
    for name, fold in fold_of.items():
        by_source[source_video(name)].add(fold)
    assert all(len(found) == 1 for found in by_source.values())
    assert fold_of["uav_person12_1"] == fold_of["uav_person12_2"]
    assert fold_of["rgbt_aftertree"] == fold_of["rgbt_aftertree_ir"]
    assert set(fold_of.values()) == set(range(FOLDS))


def test_each_fold_has_a_fit_of_its_own():
    assert len(set(load_folds())) == FOLDS


def test_the_fit_minimises_the_loss_of_the_trackers_own_filter():
    random = np.random.default_rng(0)
    odds, right = random.normal(size=3 * COUNT), random.random((COUNT, 2)) < 0.5
    weights, switched = random.random((COUNT, 2)), random.random(COUNT) < 0.3
    rise, fall = random.random((2, COUNT))

    def chances(odds):
        return expit(odds[:COUNT]), expit(odds[COUNT:]).reshape(-1, 2)

    def loss(odds):
        (continuity, identity), confidence, total = chances(odds), 1.0, 0.0
        for n in range(COUNT):
            near = updated(confidence, continuity[n], identity[n, 0], rise[n], fall[n])
            both = np.array([near, (1 - near) * identity[n, 1]])
            likelihoods = np.where(right[n], both, 1 - both) + calibration.LABEL_NOISE
            total, confidence = total - weights[n] @ np.log(likelihoods), both[int(switched[n])]
        return total

    total, by_continuity, by_identity = calibration.loss_and_slopes.py_func(
        *chances(odds), right, weights, switched, np.arange(COUNT) == 0, rise, fall
    )
    assert total == pytest.approx(loss(odds))
    slopes = np.r_[by_continuity, by_identity.ravel()]
    np.testing.assert_allclose(slopes, approx_fprime(odds, loss, 1e-7), atol=1e-4)


@pytest.fixture
def walk():
    truth = np.array([[20 + 2 * n, 60, 20, 30] for n in range(120)], float)
    return Sequence("walk", 120 * [texture(320, 160)], truth, np.zeros(120, bool), 30)


def test_a_cropped_stretch_calls_the_object_absent_where_it_is_cut_off(walk):
    stretch = stretches.cropped(walk)
    width = stretch.frames[0].shape[1]
    assert stretch.absent[walk.truth[:, 0] >= width].all() and stretch.absent.any()
    assert not stretch.absent[walk.truth[:, 0] + 20 <= width].any()


def test_an_occluded_stretch_calls_the_object_absent_only_where_it_is_covered(walk):
    stretch = stretches.occluded(walk, np.random.default_rng(0))
    assert stretch.absent.sum() >= stretches.HOLD
    for index in np.flatnonzero(stretch.absent):
        x, y, w, h = walk.truth[index].astype(int)
        changed = (stretch.frames[index] != walk.frames[index])[y : y + h, x : x + w]
        assert changed.any(axis=2).mean() > 0.75
