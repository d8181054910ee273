"""Brings boxes from bag topics onto frame numbers, by their stamps."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.io.bags.bag import DETECTIONS_TYPE, Bag
from olnt_ros.io.bags.labels import read_bag_labels
from olnt_ros.io.bags.source import camera_topics
from olnt_ros.io.labels.boxes import Labels, read_labels
from olnt_ros.io.records import Source
from olnt_ros.io.sources import is_bag, open_source
from olnt_ros.io.stamps import SECOND, nearest

Integers = NDArray[np.int64]

_LONE_REACH = SECOND / 1000  # for a topic with too few messages to have a rate


class Stamped(NamedTuple):
    tracks: Labels
    truth: Labels
    labelled: Integers | None  # the frames that a bag's labels speak of
    source: Source | None
    notes: list[str]


def pair_by_stamp(
    paths: tuple[Path, Path], topics: tuple[str | None, str | None], source: Source | None
) -> Stamped:
    """Tracks and truth, of which one or both are bags. Frames are the camera's, if there is one."""
    bags = [Bag(path) if is_bag(path) else None for path in paths]
    sides: list[tuple[Labels, Integers | None]] = []
    taken = None
    for path, bag, wanted, role in zip(paths, bags, topics, ("tracks", "truth")):
        if bag is None:
            sides.append((read_labels(path), None))
            continue
        others = [t for t in bag.topics(DETECTIONS_TYPE) if (path, t) != taken]
        topic = bag.choose(wanted, [DETECTIONS_TYPE], _likely(others, role), f"--{role}-topic")
        sides.append(read_bag_labels(bag, topic))
        taken = path, topic
        if source is None and len(camera_topics(bag)) == 1:
            source = open_source(path)

    notes: list[str] = []
    numbers, times = _timeline(sides, source)
    frames = [
        None if stamps is None else _frames(labels, stamps, numbers, times, notes)
        for labels, stamps in sides
    ]
    tracks, truth = (_renumbered(labels, new) for (labels, _), new in zip(sides, frames))
    labelled = None if frames[1] is None else np.unique(frames[1][frames[1] > 0])
    for file in (labels for labels, stamps in sides if stamps is None):
        _check_file(file, int(numbers.max()), truth.length)
    if frames[0] is not None:
        scored = numbers if labelled is None else labelled
        unanswered = np.setdiff1d(scored, frames[0])
        if len(unanswered) == len(scored):
            raise InputError(f"{tracks.name} and {truth.name} share no stamp: give one recording's")
        if len(unanswered):
            notes.append(f"{tracks.name} has no message for {len(unanswered)} labelled frames")
    return Stamped(tracks, truth, labelled, source, notes)


def _check_file(file: Labels, recorded: int, labelled: int) -> None:
    if file.length > recorded or (not file.has_ids and file.length < labelled):
        place = file.where(-1) if len(file.frames) else file.name
        raise InputError(
            f"{place}: ends at frame {file.length}, but the recording has {recorded}: "
            "give both for the same frames"
        )


def _likely(topics: list[str], role: str) -> list[str]:
    """The tracker's own topic for the tracks, and any that our nodes don't publish for truth."""
    leaves = {topic: topic.rpartition("/")[2] for topic in topics}
    if role == "tracks":
        return [topic for topic in topics if leaves[topic] == "tracks"] or topics
    return [topic for topic in topics if leaves[topic] not in ("tracks", "detections")] or topics


def _timeline(
    sides: list[tuple[Labels, Integers | None]], source: Source | None
) -> tuple[Integers, Integers]:
    """Frame numbers and their stamps."""
    if source is not None:
        stamps = source.stamps()
        return np.array(list(stamps), np.int64), np.array(list(stamps.values()), np.int64)
    (labels, times), *other = [(labels, stamps) for labels, stamps in sides if stamps is not None]
    if other:
        extra = other[0][1]
        reach = min(_reach(times), _reach(extra))
        times = np.union1d(times, extra[nearest(times, extra, reach) < 0])
    else:
        uneven = np.abs(np.diff(times) - 2 * _reach(times)) > 1.5 * _reach(times)
        if uneven.any():
            raise InputError(
                f"{labels.name} skips frames at message {uneven.argmax() + 2}, so its messages "
                "cannot be counted against a file's frames: give the recording with --source"
            )
    return np.arange(1, len(times) + 1), times


def _reach(times: Integers) -> float:
    """Just under half of the usual step, so that a stamp midway belongs to neither side."""
    steps = np.diff(np.unique(times)).astype(float)
    return float(np.median(steps)) / 2 - 0.25 if len(steps) else _LONE_REACH


def _frames(
    labels: Labels, stamps: Integers, numbers: Integers, times: Integers, notes: list[str]
) -> Integers:
    """Each message's frame, or 0."""
    indices = nearest(times, stamps, _reach(times))
    stray = indices < 0
    if stray.all():
        raise InputError(
            f"no message on {labels.name} has a frame's stamp: give its recording with --source"
        )
    if stray.any():
        notes.append(
            f"{labels.name}, message {stray.argmax() + 1}: left out {stray.sum()} messages "
            "whose stamps are no frame's"
        )
    error = np.abs(times[indices] - stamps)[~stray].max()
    if error > _reach(times) / 5:
        notes.append(f"the stamps on {labels.name} are up to {error / 1e6:.0f} ms off the frames'")
    return np.where(stray, 0, numbers[indices])


def _renumbered(labels: Labels, frames: Integers | None) -> Labels:
    if frames is None:
        return labels
    moved = replace(labels, frames=frames[labels.frames - 1], length=int(frames.max()))
    order = np.argsort(moved.frames, kind="stable")
    return moved.only(order[moved.frames[order] > 0])
