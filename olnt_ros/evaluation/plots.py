"""The report's plots, as SVG."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.evaluation.single import (
    ERROR_THRESHOLDS,
    OVERLAP_THRESHOLDS,
    precision_curve,
    success_curve,
)

_INK = "#1f66b3"
_MOST_POINTS = 1500


def success_plot(overlap: Numbers) -> bytes:
    axes = _axes(5.4, "Overlap threshold", "Share of labels above it")
    axes.plot(OVERLAP_THRESHOLDS, success_curve(overlap), color=_INK)
    return _svg(axes)


def precision_plot(errors: Numbers) -> bytes:
    axes = _axes(5.4, "Centre error threshold (pixels)", "Share of labels within it")
    axes.plot(ERROR_THRESHOLDS, precision_curve(errors), color=_INK)
    return _svg(axes)


def overlap_plot(frames: NDArray[np.int64], overlap: Numbers, marked: NDArray[np.intp]) -> bytes:
    """A long run shows the range within each of its steps, so that no failure is averaged away."""
    axes = _axes(11, "Frame", "Overlap")
    starts = np.arange(0, len(frames), -(-len(frames) // _MOST_POINTS))
    low, high = np.fmin.reduceat(overlap, starts), np.fmax.reduceat(overlap, starts)
    axes.fill_between(frames[starts], low, high, color=_INK, linewidth=1.2)
    axes.plot(frames[marked], overlap[marked], "o", color="#c8372d", clip_on=False)
    return _svg(axes)


def _axes(width: float, across: str, up: str) -> Axes:
    figure = Figure(figsize=(width, 3))
    axes = figure.add_axes((0.65 / width, 0.16, 1 - 0.85 / width, 0.8))
    axes.set(xlabel=across, ylabel=up, ylim=(-0.02, 1.02), xmargin=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return axes


def _svg(axes: Axes) -> bytes:
    file = BytesIO()
    axes.figure.canvas.print_figure(file, format="svg", metadata={"Date": None})
    return file.getvalue()
