import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from olnt_ros.boxes import Box
from olnt_ros.maps import PlacedMap, sample_patch

RAMP = np.tile(np.arange(200, dtype=np.uint8), (100, 1))


@given(st.floats(5, 90), st.floats(10, 100), st.integers(2, 30))
def test_a_patch_samples_the_centres_of_its_cells(x, width, columns):
    patch = sample_patch(RAMP, Box(x, 10, width, 20), columns, 4)
    expected = x + (np.arange(columns) + 0.5) * width / columns - 0.5
    assert patch.shape == (4, columns, 3)
    assert np.abs(patch[0, :, 0] - expected).max() < 0.6


def test_a_placed_map_is_zero_beyond_its_region():
    placed = PlacedMap(np.array([[1, 2], [3, 4]], np.uint8), Box(10, 20, 40, 40))
    assert placed.resampled(Box(30, 20, 40, 40), 2, 2).tolist() == [[2, 0], [4, 0]]
