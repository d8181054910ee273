"""Peaks of a response map. Places are (column, row)."""

from numpy import float32

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel

Cell = tuple[int, int]
BARRED = -9.0  # below any response


@kernel
def distance_costs(spread: float, cost: float, pull: float, out: Floats) -> None:
    """A charge that levels off at `cost` beyond `spread` cells, plus `pull` a squared cell."""
    rows, columns = out.shape
    tight = float32(1 / spread**2)
    for row in range(rows):
        v = float32(row - (rows - 1) / 2)
        for column in range(columns):
            u = float32(column) - float32((columns - 1) / 2)
            squared = u * u + v * v
            levelling = squared * tight / (squared * tight + float32(1))
            out[row, column] = -float32(cost) * levelling - float32(pull) * squared


@kernel
def best_of(response: Floats, bias: Floats) -> Cell:
    """Where their sum is highest."""
    best, place = float32(2 * BARRED), (0, 0)
    for row in range(response.shape[0]):
        for column in range(response.shape[1]):
            if response[row, column] + bias[row, column] > best:
                best, place = response[row, column] + bias[row, column], (column, row)
    return place


def highest(response: Floats, x: float, y: float, across: int, down: int) -> Cell:
    """The highest cell within `across` and `down` of a place on the map."""
    left, top = max(round(x) - across, 0), max(round(y) - down, 0)
    near = response[top : round(y) + down + 1, left : round(x) + across + 1]
    row, column = divmod(int(near.argmax()), near.shape[1])
    return left + column, top + row


def suppress(score: Floats, column: int, row: int, across: int, down: int) -> None:
    rows = slice(max(row - down, 0), max(row + down + 1, 0))
    score[rows, max(column - across, 0) : max(column + across + 1, 0)] = BARRED


def refined(response: Floats, column: int, row: int) -> tuple[float, float]:
    """The top of the parabolas through a peak and its neighbours."""
    if not (0 < column < response.shape[1] - 1 and 0 < row < response.shape[0] - 1):
        return column, row
    above, level, below = response[row - 1 : row + 2, column - 1 : column + 2].tolist()
    return column + _vertex(*level), row + _vertex(above[1], level[1], below[1])


def _vertex(before: float, here: float, after: float) -> float:
    bend = 2 * here - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-9 else 0.0
