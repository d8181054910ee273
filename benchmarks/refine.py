"""What `--refine` gains over the causal run, and what it costs."""

import time
from statistics import fmean
from typing import Any

import click

from benchmarks.scene_clips import FROM_MOTION, VARIANTS, WITH_DETECTIONS, Clip, feeder, play
from benchmarks.sequences import data_folder
from benchmarks.tables import figure, print_table
from olnt_ros.evaluation.many import score_many
from olnt_ros.io.labels.boxes import Labels, read_labels
from olnt_ros.offline import Run
from olnt_ros.refine import Refiner, learn_background
from olnt_ros.scene import Scene
from olnt_ros.threads import limit_threads

FISH, FISH_COUNT = "FastTrack-zebrafish", 14
CASES = [(name, "all") for name in WITH_DETECTIONS] + [(name, "motion") for name in FROM_MOTION]
INPUTS = {"all": "det.txt", "motion": "motion"}


def tracked(name: str, kind: str, **options: Any) -> tuple[Labels, float]:
    """As the command does it, and its CPU seconds with decoding."""
    folder, start = data_folder() / "multi" / name, time.process_time()
    detections = folder / "det.txt" if kind == "all" else None
    run = Run(folder / "video.mp4", detections=detections, settings={}, **options)
    run.start()
    rows = [
        (given.record.number, track.number, *track.box)
        for given in run.inputs()
        for track in run.update(given)[0]
        if track.placed
    ]
    return Labels.from_rows(sorted(rows)), time.process_time() - start


def print_clips() -> None:
    for options in ({}, {"refine": True}):  # so that no timed run loads kernels
        tracked(FISH, "motion", end=50, **options)
    rows, gains = [], []
    for name, kind in CASES:
        truth = read_labels(data_folder() / "multi" / name / "gt.txt")
        (causal, seconds), (refined, longer) = tracked(name, kind), tracked(name, kind, refine=True)
        before, after = score_many(causal, truth), score_many(refined, truth)
        gains.append(after.hota - before.hota)
        scores = (f"{figure(s.hota, 1)} / {figure(s.mota, 1)}" for s in (before, after))
        rows.append([name, INPUTS[kind], *scores, figure(longer / seconds, 1)])
        if name == "SLEAP-two_flies":
            firsts = [
                int(refined.frames[refined.ids == n].min()) for n in set(refined.ids.tolist())
            ]
    header = ["Sequence", "Input", "Causal HOTA / MOTA", "Refined", "× the time"]
    print_table(f"Refining: {fmean(gains):+.1f} HOTA on average", header, rows)
    print(f"The flies' tracks start in frames {firsts}.")
    options = {}, {"refine": True}, {"count": FISH_COUNT}
    ids = [len(set(tracked(FISH, "motion", **its)[0].ids.tolist())) for its in options]
    print(f"Ids of {FISH_COUNT} zebrafish, causal, refined and counted: {ids}.")


def gain(clip: Clip, kind: str) -> float:
    scene = Scene(fps=clip.rate)
    background = learn_background(clip.frames()) if kind == "motion" else None
    feed, refiner, causal = feeder(clip, kind, scene, background), Refiner(scene), []
    for step, frame in enumerate(clip.frames()):
        causal.append(feed(step, frame))
        refiner.observe()
    if kind == "motion":
        causal = play(clip, kind, Scene(fps=clip.rate))
    before, after = (score_many(clip.tracked(r), clip.truth) for r in (causal, [*refiner.tracks()]))
    return after.hota - before.hota


@click.command(help=__doc__)
@click.argument("variants", nargs=-1, type=click.Choice(VARIANTS))
def main(variants: tuple[str, ...]) -> None:
    limit_threads(1)
    if not variants:
        return print_clips()
    gains = []
    for name, kind in CASES:
        clip = Clip.load(name)
        gains.append([gain(clip.variant(variant), kind) for variant in variants])
    rows = [[n, INPUTS[k], *(f"{g:+.1f}" for g in its)] for (n, k), its in zip(CASES, gains)]
    rows.append(["Mean", "", *(f"{fmean(column):+.1f}" for column in zip(*gains))])
    return print_table("HOTA gained by refining", ["Sequence", "Input", *variants], rows)


if __name__ == "__main__":
    main()
