import pytest

from olnt_ros.io.stamps import Order, StampOrder

LETTERS = {Order.NEXT: "n", Order.LATE: "l", Order.STEPPED_BACK: "s", Order.JUMPED_BACK: "j"}


@pytest.mark.parametrize(
    ("stamps", "verdicts"),
    [
        ([0, 0, 0], "nnn"),
        ([5, 5, 0, 5.1], "nnnn"),
        ([5, 5.2, 5.1, 5.3, 5.25, 5.4, 5.35], "nnlnlnl"),
        ([5, 9, 5, 5.1], "nnjn"),
        ([5, 5.5, 5, 5.1, 5.2, 5.3], "nnllsn"),
        ([5, 5.1, 5.4, 5.13, 5.17, 5.2, 5.23], "nnnllsn"),
        ([5, 5.1, 900, 5.2, 5.3], "nnnsn"),
    ],
    ids=["zero", "repeated", "late frames", "loop", "clock step", "one ahead", "one far ahead"],
)
def test_order(stamps, verdicts):
    order = StampOrder()
    assert "".join(LETTERS[order.judge(stamp)] for stamp in stamps) == verdicts


def test_stamps_are_stuck_from_their_third_time_until_they_move():
    order, stuck = StampOrder(), []
    for stamp in (7, 7, 8, 8, 8, 8, 9):
        order.judge(stamp)
        stuck.append(order.stuck_at)
    assert stuck == [0, 0, 0, 0, 8, 8, 0]
