import pytest

from olnt_ros.io.stamps import Order, StampOrder

LETTERS = {Order.NEXT: "n", Order.LATE: "l", Order.JUMPED_BACK: "j"}


@pytest.mark.parametrize(
    ("stamps", "verdicts"),
    [
        ([0, 0, 0], "nnn"),
        ([5, 5, 0, 5.1], "nnnn"),
        ([5, 5.2, 5.1, 5.3, 5.25, 5.4, 5.35], "nnlnlnl"),
        ([5, 9, 5, 5.1], "nnjn"),
        ([5, 5.5, 5, 5.1, 5.2, 5.3], "nnlljn"),
    ],
    ids=["zero", "repeated", "late frames", "loop", "short loop"],
)
def test_order(stamps, verdicts):
    order = StampOrder()
    assert "".join(LETTERS[order.judge(stamp)] for stamp in stamps) == verdicts
