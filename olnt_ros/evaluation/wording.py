"""How scores are named and rounded, in the terminal and in the report."""

from collections.abc import Mapping
from typing import NamedTuple

_SCORES = {
    "frames": ("Frames", "d", "scored"),
    "auc": ("AUC", ".3f", "area under the success curve"),
    "precision": ("Precision", ".3f", "share of frames with the centre within 20 px"),
    "centre_error": ("Centre error", ".2f", "mean, in pixels, where there is a box"),
    "overlap": ("Overlap", ".3f", "mean intersection over union"),
    "flagged": ("Flagged", ".3f", "share of absent frames with no box"),
    "held": ("Held", ".3f", "share of present frames with overlap above 0.3"),
    "wrong": ("Wrong", ".3f", "share of all frames with a box that is not on the object"),
    "hota": ("HOTA", ".1f", "detection and association together, in percent"),
    "deta": ("DetA", ".1f", "HOTA's detection part"),
    "assa": ("AssA", ".1f", "HOTA's association part"),
    "mota": ("MOTA", ".1f", "100 less misses, false boxes and switches per 100 labels"),
    "idf1": ("IDF1", ".1f", "F-measure of boxes with the right id, in percent"),
    "switches": ("Switches", "d", "times that an object changed its id"),
    "misses": ("Misses", "d", "labels with no box at overlap 0.5"),
    "false_boxes": ("False boxes", "d", "boxes with no label at overlap 0.5"),
}


class Line(NamedTuple):
    name: str
    value: str
    meaning: str


def score_lines(scores: Mapping[str, float | int | None]) -> list[Line]:
    return [
        Line(name, "n/a" if scores[key] is None else format(scores[key], style), meaning)
        for key, (name, style, meaning) in _SCORES.items()
        if key in scores
    ]
