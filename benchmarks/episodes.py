"""Random stretches of the labelled video, some with an occluder put in the object's way."""

from dataclasses import replace

import cv2
import numpy as np

from benchmarks.sequences import Sequence
from olnt_ros.boxes import Box
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.synthetic import render
from olnt_ros.trackers import Estimate
from olnt_ros.trackers.fused.confidence import Cues
from olnt_ros.trackers.fused.tracker import FusedTracker

LENGTHS = (120, 120, 300, 900)
SLIDE, HOLD = 10, 15  # frames for the occluder to come or go, and to stay
HIDDEN = 0.75  # the covered share at which the object counts as absent


def draw_episode(whole: Sequence, random: np.random.Generator) -> Sequence:
    order = np.arange(len(whole.frames))[:: random.choice([1, 1, -1])]
    order = order[random.integers(len(order) // 2) * (random.random() < 0.75) :]
    order = order[np.isfinite(whole.truth[order, 0]).argmax() :]
    stride = int(random.choice([1, 1, 2, 3, 3] if whole.fps > 15 else [1, 1, 1, 2]))
    order = order[::stride][: random.choice(LENGTHS)]
    frames = [whole.frames[index] for index in order]
    episode = Sequence(
        whole.name, frames, whole.truth[order], whole.absent[order], whole.fps / stride
    )
    return occluded(episode, random) if stride == 1 and random.random() < 0.35 else episode


def occluded(episode: Sequence, random: np.random.Generator) -> Sequence:
    """A piece from the far side of the first frame slides over the object's path and off again."""
    start = int(random.integers(25, 60))
    path = episode.truth[start : start + HOLD]
    if len(episode.frames) < start + HOLD + 2 * SLIDE or np.isnan(path).any():
        return episode
    low, high = path[:, :2].min(axis=0), (path[:, :2] + path[:, 2:]).max(axis=0)
    cover = Box(*low, *(high - low)).grown(1.2)
    first = episode.frames[0]
    height, width = first.shape[:2]
    w, h = min(round(cover.w), width // 3), min(round(cover.h), height // 3)
    x, y = 0 if cover.centre[0] > width / 2 else width - w, random.integers(height - h)
    look = cv2.flip(first[y : y + h, x : x + w], 1)
    frames, truth, absent = list(episode.frames), episode.truth.copy(), episode.absent.copy()
    for index in range(start - SLIDE, start + HOLD + SLIDE):
        aside = max(start - index, 0) - max(index - start - HOLD, 0)
        place, box = cover.shifted(cover.w * aside / SLIDE, 0), Box(*truth[index])
        frames[index] = render(frames[index], [(look, place)])
        if place.intersection(box).area > HIDDEN * box.area:
            truth[index], absent[index] = np.nan, True
    return replace(episode, frames=frames, truth=truth, absent=absent)


def follow(episode: Sequence) -> tuple[list[Estimate], Numbers, list[Cues]]:
    """After the first frame: the estimates, their overlaps (NaN if unlabelled) and their cues."""
    tracker = FusedTracker(episode.frames[0], episode.truth[0], fps=episode.fps)
    estimates, cues = [], []
    for frame in episode.frames[1:]:
        estimates.append(tracker.update(frame))
        cues.append(tracker.cues)
    overlaps = [
        estimate.box.overlap(Box(*truth)) if np.isfinite(truth[0]) else np.nan
        for estimate, truth in zip(estimates, episode.truth[1:])
    ]
    return estimates, np.array(overlaps), cues
