"""The clips on which one object is followed, and their folds for cross-validation."""

import re
from pathlib import Path

from benchmarks.episodes import load_episodes
from benchmarks.sequences import Sequence, data_folder, load_single

# Each group is a folder of the data, and the file that marks a clip in it.
GROUPS = {
    "single": "single/*/groundtruth.txt",
    "single-check": "single-check/*/groundtruth.txt",
    "episodes": "multi/*/episodes.tsv",
}
FOLDS = 4
# Names of clips that were cut from one recording, or that show one place, differ only in this.
_PART = re.compile(r"_ir$|(?<=\d)_\d$|(?<=Jogging)-\d|(?<=Caviar)\d|(?<=Gull)\d|(?<=TUD)-.*")


def clips(*groups: str) -> list[Path]:
    """The folders of these groups, by default of all."""
    patterns = (GROUPS[group] for group in groups or GROUPS)
    return [file.parent for pattern in patterns for file in sorted(data_folder().glob(pattern))]


def group_of(clip: Path) -> str:
    return "episodes" if clip.parent.name == "multi" else clip.parent.name


def load_clip(clip: Path) -> list[Sequence]:
    return load_episodes(clip) if group_of(clip) == "episodes" else [load_single(clip)]


def source_video(name: str) -> str:
    return _PART.sub("", name)


def folds() -> dict[str, int]:
    """The fold of each clip, by its name. Source videos are dealt out in turn."""
    names = [clip.name for clip in clips()]
    sources = list(dict.fromkeys(map(source_video, names)))
    return {name: sources.index(source_video(name)) % FOLDS for name in names}
