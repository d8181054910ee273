"""Following one person among others, as a chosen track of a scene that gets detections."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import click
import numpy as np

from benchmarks.episodes import episode_rows
from benchmarks.scene_clips import WITH_DETECTIONS, Clip, feeder
from benchmarks.sequences import Sequence, data_folder
from benchmarks.tables import figure, print_table
from olnt_ros.scene import Scene
from olnt_ros.scene.parameters import Parameters
from olnt_ros.settings.tracker import TrackerSettings
from olnt_ros.threads import limit_threads

VARIANTS = ("plain", "mirrored", "half rate", "later")


class Outcome(NamedTuple):
    wrong: float
    fooled: float
    held: float


def episodes(clip: Clip, variant: str) -> Iterator[tuple[Clip, Sequence]]:
    """Each episode's stretch of the clip, and the labels of its person there."""
    for person, first, last in episode_rows(data_folder() / "multi" / clip.name):
        own = clip.labels.only(clip.labels.ids == person)
        truth, absent = np.full((len(clip.video), 4), np.nan), np.ones(len(clip.video), bool)
        truth[own.frames[own.scores != 0] - 1] = own.boxes[own.scores != 0]
        absent[own.frames - 1] = False
        labelled = np.flatnonzero(np.isfinite(truth[:last, 0]))
        labelled = labelled[labelled >= first - 1]
        start = labelled[len(labelled) // 3 if variant == "later" else 0]
        order = range(start, last, 2 if variant == "half rate" else 1)
        part = replace(clip, order=order, mirrored=variant == "mirrored")
        frames = [clip.video[index] for index in order]
        yield (
            part,
            Sequence(f"{clip.name}:{person}", frames, truth[order], absent[order], part.rate),
        )


def follow(
    part: Clip, person: Sequence, kind: str = "all", parameters: Parameters = Scene.parameters
) -> Outcome:
    scene = Scene(TrackerSettings(start_tracks=False), part.rate)
    scene.parameters = parameters
    feed, tracks = feeder(part, kind, scene), []
    for step, frame in enumerate(part.frames()):
        feed(step, frame)
        if not step:
            scene.select(part.flipped(person.first_box))
        tracks += scene.tracks
    boxes = np.array([tuple(part.flipped(track.box)) for track in tracks])
    scores = person.score(boxes, np.array([track.placed for track in tracks]))
    return Outcome(scores.wrong, person.fooled(scores), scores.held)


@click.command(help=__doc__)
@click.argument("variants", nargs=-1, type=click.Choice(VARIANTS))
def main(variants: tuple[str, ...]) -> None:
    limit_threads(1)
    outcomes: dict[str, list[Outcome]] = {variant: [] for variant in variants or VARIANTS}
    for clip in map(Clip.load, WITH_DETECTIONS):
        for variant, its in outcomes.items():
            its += [follow(*episode) for episode in episodes(clip, variant)]
    rows = [[name, *(figure(v, 3) for v in np.mean(its, axis=0))] for name, its in outcomes.items()]
    print_table("A chosen person, with det.txt", ["Variant", "Wrong", "Fooled", "Held"], rows)


if __name__ == "__main__":
    main()
