"""Signatures, and the galleries that hold them."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros import Box
from olnt_ros.synthetic import render, sprite, texture
from olnt_ros.trackers import identity
from olnt_ros.trackers.identity import Gallery, Identity, signature

RED, BLUE = (40, 50, 200), (200, 90, 30)
BOX = Box(60, 40, 36, 72)


def view(look, box=BOX, ground=0):
    return signature(render(texture(200, 160, seed=ground), [(look, box)]), box)


def unit_vectors(count, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(count, identity.SIGNATURE_LENGTH))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def between(first, second, similarity):
    """A unit vector with this similarity to `first`, turned towards `second`."""
    aside = second - (second @ first) * first
    return similarity * first + (1 - similarity**2) ** 0.5 * aside / np.linalg.norm(aside)


@given(st.floats(-50, 250), st.floats(-50, 200), st.floats(2, 300), st.floats(2, 300))
def test_any_box_gives_a_unit_vector_without_negative_parts(x, y, w, h):
    values = signature(texture(200, 160), Box(x, y, w, h))
    assert values.min() >= 0 and values @ values == pytest.approx(1, abs=1e-3)


def test_an_object_is_recognised_elsewhere_and_larger_and_another_is_not():
    first = view(sprite(RED))
    assert first @ view(sprite(RED), Box(120, 30, 50, 100), ground=3) > 0.85
    assert first @ view(sprite(BLUE)) < 0.5


def test_the_same_colours_in_another_order_are_another_object():
    person = np.vstack([sprite(RED), sprite(BLUE)])
    assert view(person) @ view(person[::-1].copy()) < 0.5


def test_in_grey_video_structure_tells_equally_bright_things_apart():
    stripes = np.tile(np.uint8([150, 150, 230, 230]), (24, 6))
    upright, lying = (cv2.cvtColor(s.copy(), cv2.COLOR_GRAY2BGR) for s in (stripes, stripes.T))

    def grey_view(look, box):
        frame = render(texture(200, 160), [(look, box)])
        return signature(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), box)

    first, moved = grey_view(upright, BOX), BOX.shifted(50, 10)
    assert first @ grey_view(upright, moved) > first @ grey_view(lying, moved) + 0.1


@given(st.floats(0, 7.99), st.floats(0, 3.99), st.floats(0, 3.99))
def test_a_vote_is_shared_linearly_among_its_neighbours(a, b, c):
    histograms = np.zeros((1, identity.BINS), np.float32)
    identity.vote(histograms, 0, 0, *np.float32([a, b, c, 2]))
    shape = identity.COLOUR_LEVELS, identity.SIGNED_LEVELS, identity.SIGNED_LEVELS
    tents = np.maximum(1 - abs(np.indices(shape).T - [a, b, c]), 0).T
    expected = 2 * tents.prod(axis=0).ravel()
    np.testing.assert_allclose(histograms[0, : identity.COLOUR_BINS], expected, atol=1e-5)


def test_the_discount_follows_its_formula():
    histograms = np.random.default_rng(0).random((identity.BANDS + 1, identity.BINS), np.float32)
    parts, share = [], identity.STRUCTURE_SHARE
    for part, length in zip(np.hsplit(histograms, [identity.COLOUR_BINS]), (1 - share, share)):
        shares = part / part.sum(axis=1, keepdims=True)
        values = shares[:-1] / np.sqrt(shares[:-1] + shares[-1])
        values /= np.linalg.norm(values, axis=1, keepdims=True)
        parts.append(values * np.sqrt(length / identity.BANDS))
    identity.discount_surroundings(histograms)
    np.testing.assert_allclose(histograms[:-1], np.hstack(parts), atol=1e-5)


def test_a_full_gallery_keeps_its_first_view_however_far_the_others_drift():
    gallery, (first, *others) = Gallery(4), unit_vectors(30)
    gallery.add(first)
    for other in others:
        gallery.add(between(gallery.views[-1], other, 0.9))
    assert len(gallery.views) == 4
    assert gallery.similarity(first) == pytest.approx(1, abs=1e-4)


def test_only_a_recognised_view_that_no_stranger_explains_better_is_learned():
    first, one, other, third = unit_vectors(4)
    known = Identity(first)
    known.strangers.add(between(first, other, 0.75))
    known.learn(between(first, one, 0.5))
    known.learn(between(first, other, 0.8))
    assert len(known.gallery.views) == 1
    known.learn(between(first, third, 0.8))
    assert len(known.gallery.views) == 2
