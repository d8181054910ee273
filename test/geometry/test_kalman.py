import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.geometry.kalman import ConstantVelocity


def some_covariance(random, axes):
    root = random.normal(size=(axes, axes))
    return root @ root.T + 0.01 * np.eye(axes)


@given(st.integers(0, 999), st.sampled_from([2, 3]))
def test_it_follows_the_textbook_equations(seed, axes):
    random, one = np.random.default_rng(seed), np.eye(axes)
    ours = ConstantVelocity(random.normal(size=axes), some_covariance(random, axes), 0.7, 2)
    x, p, h = ours.state.copy(), ours.covariance.copy(), np.eye(axes, 2 * axes)
    for dt in random.uniform(0, 1, 4):
        position, noise = random.normal(size=axes), some_covariance(random, axes)
        f = np.kron([[1, dt], [0, 1]], one)
        x = f @ x
        p = f @ p @ f.T + 0.7 * np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], one)
        innovation, inverse = position - h @ x, np.linalg.inv(h @ p @ h.T + noise)
        gain = p @ h.T @ inverse
        x, p = x + gain @ innovation, p - gain @ h @ p

        ours.predict(dt)
        assert ours.correct(position, noise) == pytest.approx(innovation @ inverse @ innovation)
        assert ours.state == pytest.approx(x, abs=1e-8)
        assert ours.covariance == pytest.approx(p, abs=1e-8)


@given(st.integers(0, 999))
def test_a_step_on_the_plane_is_a_prediction_and_a_correction(seed):
    random = np.random.default_rng(seed)
    short, long = (ConstantVelocity((1, 2), np.eye(2), 0.7, 2) for _ in range(2))
    position, noise = random.normal(size=2), some_covariance(random, 2)
    short.follow_on_plane(0.3, *position, noise[0, 0], noise[0, 1], noise[1, 1])
    long.predict(0.3)
    long.correct(position, noise)
    assert short.state == pytest.approx(long.state)
    assert short.covariance == pytest.approx(long.covariance)
