"""One self-contained page: scores, curves and the worst moments."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np
from jinja2 import Environment
from numpy.typing import NDArray

from olnt_ros.boxes import Box
from olnt_ros.drawing import bgr_copy, draw_box
from olnt_ros.evaluation import plots
from olnt_ros.evaluation.comparison import Comparison
from olnt_ros.evaluation.many import matches, same_frames, without_ignored
from olnt_ros.evaluation.overlap import Numbers, overlaps
from olnt_ros.evaluation.single import centre_errors
from olnt_ros.evaluation.wording import score_lines
from olnt_ros.frames import Frame
from olnt_ros.io.labels.boxes import Labels
from olnt_ros.io.records import Source

_MOMENTS = 6
_PICTURE_SIDE = 640
_TRUTH, _TRACK = (255, 200, 60), (40, 150, 255)  # blue and orange, as the page's legend says


class Failure(NamedTuple):
    frame: int
    overlap: float
    labelled: list[str]
    tracked: list[str]
    picture: str


def render_report(
    comparison: Comparison, scores: Mapping[str, float | int | None], source: Source | None
) -> str:
    tracks, truth = without_ignored(comparison.tracks, comparison.truth)
    frames = comparison.frames
    overlap, errors, matched = _per_label(tracks, truth, comparison.one_object)

    def per_frame(labels: Labels, weights: Any = None) -> NDArray[Any]:
        return np.bincount(np.searchsorted(frames, labels.frames), weights, len(frames))

    boxes = per_frame(truth) + per_frame(tracks) - per_frame(truth, matched)
    quality = per_frame(truth, overlap) / np.where(boxes, boxes, np.nan)
    worst = _worst(quality)
    pictures = source.pick(set(frames[worst].tolist())) if source else {}
    moments = [
        _moment(number, value, pictures.get(number), tracks, truth, comparison.one_object)
        for number, value in zip(frames[worst].tolist(), quality[worst])
    ]
    page = files(__package__).joinpath("report.html").read_text("utf-8")
    return (
        Environment(autoescape=True)
        .from_string(page)
        .render(
            comparison=comparison,
            scores=score_lines(scores),
            success=_uri("svg+xml", plots.success_plot(overlap)),
            precision=_uri("svg+xml", plots.precision_plot(errors)),
            timeline=_uri("svg+xml", plots.overlap_plot(frames, quality, worst)),
            moments=moments,
            source=source.path if source and pictures else None,
        )
    )


def _per_label(tracks: Labels, truth: Labels, one: bool) -> tuple[Numbers, Numbers, Numbers]:
    """Each label's overlap and centre error with the box paired to it, and whether there is one."""
    paired = np.full(truth.boxes.shape, np.nan)
    for labels, boxes in [same_frames(tracks, truth)] if one else matches(tracks, truth, 1e-9):
        paired[labels] = tracks.boxes[boxes]
    return (
        overlaps(paired, truth.boxes),
        centre_errors(paired, truth.boxes),
        1.0 * np.isfinite(paired[:, 0]),
    )


def _worst(quality: Numbers) -> NDArray[np.intp]:
    """The lowest frames, kept apart so that one failure does not fill the page."""
    left, apart = np.nan_to_num(quality, nan=np.inf), len(quality) // (2 * _MOMENTS)
    chosen: list[int] = []
    while len(chosen) < _MOMENTS and np.isfinite(left.min()):
        chosen.append(int(left.argmin()))
        left[max(chosen[-1] - apart, 0) : chosen[-1] + apart + 1] = np.inf
    return np.array(sorted(chosen), np.intp)


def _moment(
    number: int, overlap: float, frame: Frame | None, tracks: Labels, truth: Labels, one: bool
) -> Failure:
    canvas, scale = _canvas(frame, truth)
    names = []
    for labels, colour in ((truth, _TRUTH), (tracks, _TRACK)):
        shown = labels.only(labels.span(number))
        names.append([labels.id_name(id_) for id_ in shown.ids.tolist()])
        for box, name in zip(shown.boxes, names[-1]):
            text = name if labels is tracks and not one else ""
            draw_box(canvas, Box(*(scale * box).tolist()), colour, text)
    picture = cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
    return Failure(number, overlap, names[0], names[1], _uri("jpeg", picture))


def _canvas(frame: Frame | None, truth: Labels) -> tuple[Frame, float]:
    """The frame at the page's size or, without one, a blank that reaches as far as the labels."""
    if frame is None:
        extent = (truth.boxes[:, :2] + truth.boxes[:, 2:]).max(axis=0).clip(1) * 1.05
        frame = np.full((1, 1), 48, np.uint8)
    else:
        extent = np.array(frame.shape[1::-1], float)
    scale = _PICTURE_SIDE / float(extent.max())
    width, height = np.ceil(scale * extent).astype(int).tolist()
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    resized: Any = cv2.resize(frame, (width, height), interpolation=method)
    return bgr_copy(resized), scale


def _uri(kind: str, data: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(data).decode()}"
