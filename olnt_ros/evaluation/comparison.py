"""Tracks and true labels on the same frames, checked against each other before any score."""

import math
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.evaluation.many import score_many
from olnt_ros.evaluation.overlap import Numbers, overlaps
from olnt_ros.evaluation.single import SingleScores, score_single
from olnt_ros.io.labels.boxes import Labels, check_ids, read_labels
from olnt_ros.io.records import Source
from olnt_ros.io.sources import is_bag


@dataclass(frozen=True)
class Comparison:
    tracks: Labels
    truth: Labels
    frames: NDArray[np.int64]  # those that are scored
    notes: list[str]  # what the reader of the scores must know
    source: Source | None

    @property
    def one_object(self) -> bool:
        return len(np.unique(self.truth.ids)) == 1 and len(np.unique(self.tracks.ids)) <= 1

    def scores(self) -> dict[str, float | int | None]:
        """By name; None where there was nothing to measure."""
        scores = {"frames": len(self.frames)}
        if self.one_object:
            scores |= asdict(self._single_scores())
        if not self.one_object or (self.truth.has_ids and find_spec("trackeval")):
            scores |= asdict(score_many(self.tracks, self.truth))
        return {name: None if math.isnan(value) else value for name, value in scores.items()}

    def _single_scores(self) -> SingleScores:
        """Frames with no box and no label may be millions, so they are only counted."""
        wanted, ignored = self.truth.only(self.truth.scores != 0), self.truth.scores == 0
        busy = np.setdiff1d(np.r_[self.tracks.frames, wanted.frames], self.truth.frames[ignored])
        single = score_single(_boxes(self.tracks, busy), _boxes(wanted, busy))
        absent = len(self.frames) - len(self.truth.frames)
        empty = len(self.frames) - len(busy) - ignored.sum()
        return replace(
            single,
            flagged=float(empty / absent) if absent else math.nan,
            wrong=float(single.wrong * len(busy) / (len(busy) + empty)),
        )


def compare(
    tracks_path: Path,
    truth_path: Path,
    source: Source | None = None,
    topics: tuple[str | None, str | None] = (None, None),
    track_id: str | None = None,
) -> Comparison:
    """Each path is a text file or a bag; `topics` are those of the tracks and of the truth."""
    paths = tracks_path, truth_path
    for path, topic in zip(paths, topics):
        if not path.exists():
            raise InputError(f"{path} does not exist: give a text file of boxes, or a bag")
        if topic and not is_bag(path):
            raise InputError(f"{path} is not a bag, so it has no topic {topic}")
    if any(map(is_bag, paths)):
        from olnt_ros.evaluation.stamped import pair_by_stamp  # only bags need rosbags

        tracks, truth, labelled, source, notes = pair_by_stamp(paths, topics, source)
    else:
        tracks, truth, labelled, notes = read_labels(paths[0]), read_labels(paths[1]), None, []
    if not truth.scores.any():
        raise InputError(f"{truth.name} holds no boxes to score against: give the true labels")
    if track_id is not None:
        tracks = _one_track(tracks, track_id)
    check_ids(tracks)
    check_ids(truth)
    _check_layouts(tracks, truth)
    if labelled is None:
        labelled = _labelled_frames(tracks, truth, notes)
        _check_lengths(tracks, truth, labelled, notes)
    tracks = tracks.only(np.isin(tracks.frames, labelled))
    comparison = Comparison(tracks, truth, labelled, notes, source)
    if comparison.one_object:
        _check_first_boxes(tracks, truth, notes)
        if truth.has_ids and not find_spec("trackeval"):
            notes.append("HOTA, MOTA and IDF1 are left out: for them, run `pip install trackeval`")
    return comparison


def _boxes(labels: Labels, frames: NDArray[np.int64]) -> Numbers:
    boxes = np.full((len(frames), 4), np.nan)
    boxes[np.isin(frames, labels.frames)] = labels.boxes[np.isin(labels.frames, frames)]
    return boxes


def _id_names(labels: Labels) -> dict[str, int]:
    return {labels.id_name(number): number for number in np.unique(labels.ids).tolist()}


def _one_track(tracks: Labels, name: str) -> Labels:
    ids = _id_names(tracks)
    if name not in ids:
        raise InputError(f"{tracks.name} has no id {name}: give one of {', '.join(list(ids)[:20])}")
    return tracks.only(tracks.ids == ids[name])


def _second_id(labels: Labels) -> str | None:
    """Where a second object first appears."""
    other = labels.ids != labels.ids[:1]
    return labels.where(int(other.argmax())) if other.any() else None


def _check_layouts(tracks: Labels, truth: Labels) -> None:
    if not truth.has_ids and (place := _second_id(tracks)):
        raise InputError(
            f"{place}: a second track begins, but {truth.name} labels one object: choose with --id"
        )
    if not tracks.has_ids and (place := _second_id(truth)):
        raise InputError(
            f"{place}: a second object is labelled, but {tracks.name} has one box a line and no "
            "ids: give the tracks first, then the labels, both as MOTChallenge text"
        )


def _labelled_frames(tracks: Labels, truth: Labels, notes: list[str]) -> NDArray[np.int64]:
    """All frames, unless the labels are plainly on keyframes only."""
    present = np.unique(truth.frames)
    if len(present) > 2 and np.mean(np.diff(present) > 1) > 0.8:
        notes.append(f"{truth.name} labels {len(present)} keyframes: only those are scored")
        return present
    return np.arange(1, max(tracks.length, truth.length) + 1)


def _check_lengths(
    tracks: Labels, truth: Labels, labelled: NDArray[np.int64], notes: list[str]
) -> None:
    """MOTChallenge text has no line for an empty frame, so its early end only earns a note."""
    for longer, shorter, effect in ((tracks, truth, "false"), (truth, tracks, "missed")):
        beyond = longer.frames > shorter.length
        if longer.length <= shorter.length:
            continue
        place = longer.where(int(beyond.argmax())) if beyond.any() else longer.name
        problem = (
            f"{place}: goes on to frame {longer.length}, "
            f"but {shorter.name} ends at frame {shorter.length}"
        )
        if not shorter.has_ids:
            raise InputError(f"{problem}: give both for the same frames")
        if np.isin(longer.frames[beyond], labelled).any():
            notes.append(f"{problem}: the boxes after that count as {effect}")


def _check_first_boxes(tracks: Labels, truth: Labels, notes: list[str]) -> None:
    """A tracker starts on the first label, which shows up labels in another layout."""
    if not len(tracks.frames) or tracks.frames[0] != truth.frames[0]:
        return
    found, wanted = tracks.boxes[0], truth.boxes[0]
    if overlaps(found, wanted) >= 0.8:
        return
    readings = {
        "two corners": np.r_[wanted[:2], wanted[2:] - wanted[:2]],
        "a centre and a size": np.r_[wanted[:2] - wanted[2:] / 2, wanted[2:]],
    }
    for layout, box in readings.items():
        if overlaps(found, box) > 0.85:
            raise InputError(f"{truth.where(0)}: this is {layout}: give left, top, width, height")
    if overlaps(found, wanted) < 0.5:
        notes.append(f"{truth.where(0)}: the track does not start on this box")
