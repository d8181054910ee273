"""Peaks of a response map. Places are (column, row)."""

from numpy import float32

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel


@kernel
def prefer_centre(response: Floats, spread: float, cost: float, pull: float, out: Floats) -> None:
    """Charge for distance from the centre, but never more than `cost`: objects do jump."""
    rows, columns = response.shape
    for row in range(rows):
        v = float32((row - (rows - 1) / 2) / spread)
        for column in range(columns):
            u = (float32(column) - float32((columns - 1) / 2)) * float32(1 / spread)
            squared = u * u + v * v
            out[row, column] = response[row, column] - squared * (
                float32(cost) / (squared + float32(1)) + float32(pull)
            )


@kernel
def highest(response: Floats, x: float, y: float, across: float, down: float) -> tuple[int, int]:
    """The highest cell within `across` and `down` of a place on the map."""
    best = int(x + 0.5), int(y + 0.5)
    for row in range(max(int(y - down + 0.5), 0), min(int(y + down + 1.5), response.shape[0])):
        for column in range(
            max(int(x - across + 0.5), 0), min(int(x + across + 1.5), response.shape[1])
        ):
            if response[row, column] > response[best[1], best[0]]:
                best = column, row
    return best


def suppress(score: Floats, column: int, row: int, across: float, down: float) -> None:
    top, bottom = (max(edge, 0) for edge in (row - round(down), row + round(down) + 1))
    left, right = (max(edge, 0) for edge in (column - round(across), column + round(across) + 1))
    score[top:bottom, left:right] = -9


def refined(response: Floats, column: int, row: int) -> tuple[float, float]:
    """The top of the parabolas through a peak and its neighbours."""
    if not (0 < column < response.shape[1] - 1 and 0 < row < response.shape[0] - 1):
        return column, row
    above, level, below = response[row - 1 : row + 2, column - 1 : column + 2].tolist()
    return column + _vertex(*level), row + _vertex(above[1], level[1], below[1])


def _vertex(before: float, here: float, after: float) -> float:
    bend = 2 * here - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-9 else 0.0
