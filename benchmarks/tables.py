"""Markdown tables."""

import math
from collections.abc import Iterable

from tabulate import tabulate


def figure(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = tabulate([list(row) for row in rows], list(header), "github", disable_numparse=True)
    print(f"### {title}\n\n{table}\n", flush=True)
