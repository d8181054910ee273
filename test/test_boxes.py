import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box, checked_box
from olnt_ros.errors import InputError

places, sides = st.integers(-60, 60), st.integers(1, 40)
boxes = st.builds(Box, places, places, sides, sides)


def pixels(box):
    return {(x, y) for x in range(box.x, box.x + box.w) for y in range(box.y, box.y + box.h)}


@given(boxes, boxes)
def test_overlap_counts_shared_pixels(first, second):
    a, b = pixels(first), pixels(second)
    assert first.overlap(second) == pytest.approx(len(a & b) / len(a | b))


@given(boxes, st.floats(0.1, 5))
def test_growing_keeps_the_centre(box, factor):
    assert box.grown(factor).centre == pytest.approx(box.centre, abs=1e-9)
    assert box.grown(factor).size == pytest.approx(factor * box.size)


@given(st.lists(st.floats() | st.floats(-100, 100), min_size=4, max_size=4))
def test_any_four_numbers_give_a_box_in_the_image_or_a_refusal(values):
    try:
        x, y, w, h = checked_box(values, 64, 48)
    except InputError as error:
        assert "give" in str(error)
    else:
        assert min(x, y) >= 0 and min(w, h) >= 2 and x + w <= 64 + 1e-9 and y + h <= 48 + 1e-9


def test_a_box_over_the_edge_is_clipped():
    assert checked_box((-10, 40, 30, 30), 64, 48) == (0, 40, 20, 8)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ((1, 2, 3), "not four numbers"),
        (None, "not four numbers"),
        ((0, 0, math.nan, 5), "not finite"),
        ((5, 5, 1, 1), "too small"),
        ((5, 5, -9, 9), "too small"),
        ((70, 5, 9, 9), "outside the 64x48 image"),
    ],
)
def test_a_bad_box_is_refused_with_its_reason(values, reason):
    with pytest.raises(InputError, match=reason):
        checked_box(values, 64, 48)
