"""Following one person among others: the episodes of the clips in `multi`."""

from pathlib import Path

import numpy as np

from benchmarks.sequences import Sequence
from olnt_ros.io.labels.boxes import read_labels
from olnt_ros.io.sources import open_source


def episode_rows(folder: Path) -> list[list[int]]:
    """The person's id and the first and last frame of each episode, counted from 1."""
    return np.loadtxt(folder / "episodes.tsv", int, skiprows=1, ndmin=2).tolist()


def load_episodes(folder: Path) -> list[Sequence]:
    """In the order of `episode_rows`. They share the clip's frames."""
    source, labels = open_source(folder / "video.mp4"), read_labels(folder / "gt.txt")
    frames, episodes = [record.frame for record in source], []
    for person, first, last in episode_rows(folder):
        own = labels.only(labels.ids == person)
        truth, absent = np.full((len(frames), 4), np.nan), np.ones(len(frames), bool)
        truth[own.frames[own.scores != 0] - 1] = own.boxes[own.scores != 0]
        absent[own.frames - 1] = False
        whole = Sequence(f"{folder.name}:{person}", frames, truth, absent, source.fps)
        episodes.append(whole.picked(np.arange(first - 1, last), source.fps))
    return episodes
