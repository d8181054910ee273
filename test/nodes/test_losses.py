import pytest

from olnt_ros.nodes.support.losses import Losses


def count(batches, numbered):
    """Each batch holds the frames that were taken from the queue in one go."""
    losses, last = Losses(queue=5), -1
    for batch in batches:
        for frame in batch:
            losses.add(100 + frame / 30, frame - last - 1 if numbered else None)
            last = frame
        losses.settle()
    return losses.overflowed, losses.in_transport


STEADY = [[frame] for frame in range(10)]


@pytest.mark.parametrize("numbered", [True, False])
def test_a_gap_before_a_full_queue_overflowed(numbered):
    assert count([*STEADY, range(25, 30), [30]], numbered) == (15, 0)


def test_another_gap_is_a_loss_only_if_the_messages_are_numbered():
    assert count([*STEADY, [13], [14]], numbered=True) == (0, 3)
    assert count([*STEADY, [13], [14]], numbered=False) == (0, 0)
