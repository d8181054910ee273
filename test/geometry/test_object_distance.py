import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.geometry.depth import object_distance, sample_depths, silhouette
from olnt_ros.maps import PlacedMap
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import create_tracker

VIEW, BOX = Box(0, 0, 320, 240), Box(100, 60, 80, 100)


def shape_of_an_l():
    """It fills a third of its box, and not the centre."""
    own = np.zeros((240, 320), bool)
    own[60:160, 100:118] = own[144:160, 100:180] = True
    return own


def distance_of(depth, posterior, box):
    depths = sample_depths(depth, silhouette(posterior, box), box)
    return None if depths is None else object_distance(depths.own)


def depth_of(own, metres=2.0):
    return PlacedMap(np.where(own, metres, 7.0).astype(np.float32), VIEW)


@given(st.integers(0, 99), st.floats(0, 0.6))
def test_background_in_the_box_and_scattered_holes_do_not_count(seed, holes):
    own, random = shape_of_an_l(), np.random.default_rng(seed)
    posterior = np.clip(np.where(own, 0.8, 0.2) + random.normal(0, 0.1, own.shape), 0, 1)
    depth = depth_of(own)
    depth.values[random.random(own.shape) < holes] = np.nan
    assert distance_of(depth, PlacedMap(posterior.astype(np.float32), VIEW), BOX) == (2, 0, 0)


def test_an_object_that_is_a_hole_does_not_borrow_the_wall_behind_it():
    own = shape_of_an_l()
    posterior = PlacedMap(own.astype(np.float32), VIEW)
    assert distance_of(depth_of(own, np.nan), posterior, BOX) is None
    assert distance_of(depth_of(own), posterior, BOX.shifted(500, 0)) is None


def test_the_extent_of_a_slanted_surface():
    slope = np.tile(np.linspace(2, 3, 80, dtype=np.float32), (100, 1))
    everywhere = PlacedMap(np.ones((4, 4), np.float32), BOX)
    distance = distance_of(PlacedMap(slope, BOX), everywhere, BOX)
    assert distance == pytest.approx((2.5, 1.0, 0), abs=0.05)


@pytest.mark.parametrize("name", ["fused", "olnt"])
def test_a_real_posterior_picks_the_object_out_of_its_box(name):
    own, background = shape_of_an_l(), texture(320, 240)
    frame = np.where(own[..., None], render(background, [(sprite((40, 50, 200)), BOX)]), background)
    tracker = create_tracker(name, frame, BOX)
    box = tracker.update(frame).box
    assert distance_of(depth_of(own), tracker.probability_map(), box).middle == 2.0


def test_what_lies_beside_a_box():
    own = shape_of_an_l()
    depth = depth_of(own)
    depth.values[:, 85:100] = 1.0
    depths = sample_depths(depth, silhouette(PlacedMap(np.float32(own), VIEW), BOX), BOX)
    assert depths.beside == (1, 7)
