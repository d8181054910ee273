import math

import pytest

from olnt_ros.clock import Clock, blend_rate
from olnt_ros.errors import InputError


def test_steps_follow_stamps_and_fall_back_on_the_frame_rate():
    clock = Clock(10, stamp=5.0)
    stamps = [5.5, 5.5, 2.0, 2.25, None, 3.0, math.nan, 4.0, 5.0]
    assert [clock.step(stamp) for stamp in stamps] == [0.5, 0.1, 0.1, 0.25, 0.1, 0.1, 0.1, 0.1, 1]


@pytest.mark.parametrize("fps", [0, -1, math.nan, math.inf])
def test_a_bad_frame_rate_is_refused(fps):
    with pytest.raises(InputError, match="positive number"):
        Clock(fps)


def test_forgetting_does_not_depend_on_the_frame_rate():
    assert (1 - blend_rate(0.1, 2.0)) ** 5 == pytest.approx(1 - blend_rate(0.5, 2.0))
