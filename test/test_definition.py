from dataclasses import dataclass

import pytest

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    delay: float = setting(0.5, "A duration.", unit="s", limits=(0, 2))
    count: int = setting(3, "A count.", limits=(1, 9))
    method: str = setting("fast", "A choice.", choices=("fast", "slow"))
    on: bool = setting(True, "A switch.")


def test_whole_numbers_pass_for_either_kind_of_number():
    changed = Example().changed({"delay": 1, "count": 4.0})
    assert (repr(changed.delay), repr(changed.count)) == ("1.0", "4")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"delay": 3}, r"delay is 3.0: give a number from 0 to 2 \(s\)"),
        ({"delay": float("nan")}, "from 0 to 2"),
        ({"count": 2.5}, "a whole number"),
        ({"count": True}, "a whole number"),
        ({"on": 1}, "true or false"),
        ({"method": "quick"}, "one of fast, slow"),
        ({"dealy": 1}, "did you mean 'delay'"),
    ],
)
def test_a_bad_setting_is_refused_with_the_fix(values, message):
    with pytest.raises(InputError, match=message):
        Example().changed(values)
