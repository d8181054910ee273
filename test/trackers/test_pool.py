"""The pool and its policies, on models that are just a number."""

import copy
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.trackers.validation.pool import POOL_SIZE, ModelPool, Policy


def new_pool(policy=Policy.ADAPTIVE):
    pool = ModelPool(SimpleNamespace(value=0.0), copy.copy, (0.1, 0.1), policy=policy)
    show(pool, 0.0, seconds=2)
    return pool


def show(pool, value, seconds, fps=25):
    for _ in range(round(seconds * fps)):
        learner = pool.validate([(abs(m.value - value), 0.0) for m in pool.models], 1 / fps)
        if learner is not None:
            learner.value += (value - learner.value) * min(5 / fps, 1)


def values(pool):
    return [round(model.value, 1) for model in pool.models]


def test_small_changes_are_learned_by_the_one_model():
    pool = new_pool()
    for step in range(21):
        show(pool, step / 20, seconds=0.6)
    assert values(pool) == [1.0]


def test_either_distance_makes_a_jump_relative_to_its_usual_value():
    pool = ModelPool(object(), copy.copy, (0.1, 0.1))
    pool.validate([(2.0, 0.2)], 0.04)
    assert [pool.jumped(d) for d in ((3.0, 0.3), (3.2, 0.3), (3.0, 0.5))] == [False, True, True]


@pytest.mark.parametrize("fps", [5, 25, 120])
def test_a_copy_learns_an_occluder_and_the_original_takes_over_again(fps):
    pool = new_pool()
    original = pool.best
    show(pool, 5.0, seconds=3, fps=fps)
    assert values(pool) == [0.0, 5.0] and pool.best is not original
    show(pool, 0.0, seconds=0.2, fps=fps)
    assert pool.best is original


def test_a_copy_that_later_frames_refute_is_dropped():
    pool = new_pool()
    show(pool, 5.0, seconds=0.1)
    assert len(pool.models) == 2
    show(pool, 0.0, seconds=1)
    assert values(pool) == [0.0]


def test_the_least_likely_model_makes_room():
    pool = new_pool()
    for value in (10.0, -30.0, 20.0, 25.0):
        show(pool, value, seconds=8)
    assert values(pool) == [0.0, 10.0, 20.0, 25.0]


def test_forward_validation_refuses_a_jump_until_it_has_lasted():
    pool = new_pool(Policy.FORWARD)
    show(pool, 5.0, seconds=2)
    assert values(pool) == [0.0]
    show(pool, 5.0, seconds=6)
    assert values(pool) == [5.0]


def test_backward_validation_learns_even_a_small_change_on_trial():
    pool = new_pool(Policy.BACKWARD)
    show(pool, 0.05, seconds=0.2)
    assert pool.models[0].value == 0 < pool.trial.value


@given(st.sampled_from(Policy), st.lists(st.floats(-9, 9), max_size=30))
def test_the_pool_stays_bounded_and_keeps_its_best(policy, views):
    pool = new_pool(policy)
    for view in views:
        show(pool, view, seconds=0.4, fps=5)
        assert len(pool.models) <= POOL_SIZE
        assert any(model is pool.best for model in pool.models)
