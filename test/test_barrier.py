import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from olnt_ros.barrier import barrier_distances


def test_a_shape_stands_out_by_its_contrast_unless_it_reaches_the_border():
    planes = np.full((3, 20, 30), 100, np.uint8)
    planes[1, 5:15, 4:10], planes[2, 5:, 18:25] = 160, 20
    expected = np.zeros((20, 30))
    expected[5:15, 4:10] = 60
    np.testing.assert_array_equal(barrier_distances(planes), expected)


@given(st.integers(0, 999))
def test_the_scans_never_undercut_the_exact_distance(seed):
    grey = np.random.default_rng(seed).integers(0, 6, (7, 8), np.uint8)
    exact, border = np.full(grey.shape, 255), np.pad(np.zeros((5, 6), bool), 1, constant_values=1)
    for low in range(6):
        for high in range(low, 6):
            within = (low <= grey) & (grey <= high)
            reached = ndimage.binary_propagation(border & within, mask=within)
            exact[reached] = np.minimum(exact[reached], high - low)
    distances = barrier_distances(np.stack(3 * [grey]))
    assert (distances >= exact).all() and distances.max() <= 5
