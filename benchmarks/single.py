"""One object: our trackers and their peers, on the same frames in one run."""

import os
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks.clips import GROUPS, clips
from benchmarks.fitted import out_of_fold
from benchmarks.peers import PEERS, lacking
from benchmarks.runs import OURS, Plan, Run, run_all
from benchmarks.scores import mean, milliseconds, only, right_when_sure
from benchmarks.sequences import VARIANTS
from benchmarks.tables import figure, print_table

# The scores that are shown for each group. Those of absences need sequences that have some.
_COLUMNS = {
    "single": ("auc", "wrong", "flagged", "held"),
    "single-check": ("auc", "wrong", "held"),
    "episodes": ("wrong", "fooled", "held"),
}
_CONFIDENCES = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.0)


@click.command()
@click.argument("trackers", nargs=-1)
@click.option("--group", "groups", type=click.Choice(list(GROUPS)), multiple=True)
@click.option("--clips", "names", metavar="A,B", help="Only these.")
@click.option("--variants", default="none", show_default=True, help=f"all, or of {VARIANTS[1:]}.")
@click.option("--seeds", type=click.IntRange(1), default=1, help="Score the median of this many.")
@click.option(
    "--nano",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="OLNT_NANO",
    help="A folder with NanoTrack's ONNX files; also read from OLNT_NANO.",
)
@click.option("--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 4))
@click.option("--shipped", is_flag=True, help="Run fused as shipped, which is not out of fold.")
@click.option("--each", is_flag=True, help="Also print every sequence's scores.")
def main(
    trackers: tuple[str, ...],
    groups: tuple[str, ...],
    names: str | None,
    variants: str,
    seeds: int,
    nano: Path | None,
    jobs: int,
    shipped: bool,
    each: bool,
) -> None:
    """Score TRACKERS, by default all: fused olnt validation NanoTrack3 NanoTrack2 CSRT KCF MOSSE.

    One of ours can carry options or parameters: NAME:key=value,key=value.
    """
    trackers = trackers or (*OURS, *(peer for peer in PEERS if not lacking(peer, nano)))
    known = {clip.name: clip for clip in clips(*groups)}
    chosen = names.split(",") if names else list(known)
    kinds = {"all": VARIANTS[1:], "none": ()}.get(variants, tuple(variants.split(",")))
    _check("tracker", (tracker.partition(":")[0] for tracker in trackers), (*OURS, *PEERS))
    _check("clip", chosen, known)
    _check("variant", kinds, VARIANTS[1:])
    for peer in set(trackers) & set(PEERS):
        if need := lacking(peer, nano):
            raise click.UsageError(f"{peer} needs {need}")

    plan = Plan(trackers, ("plain", *kinds), seeds, nano, {} if shipped else out_of_fold())
    runs = run_all(plan, (known[name] for name in chosen), jobs)
    by_tracker = {name: only(runs, tracker=name) for name in trackers}
    plain = {name: only(runs, variant="plain") for name, runs in by_tracker.items()}
    _print_accuracy("One object", "Tracker", plain)
    for name, own in by_tracker.items():
        if kinds:
            rows = {kind: only(own, variant=kind) for kind in plan.variants}
            _print_accuracy(f"{name} on each variant", "Variant", rows | {"mean": own})
        if name == "fused":
            _print_confidence(own)
    _print_speed(plain)
    if each:
        _print_each(plain)


def _check(kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(given) - set(known):
        raise click.UsageError(f"there is no {kind} {min(unknown)}: give {', '.join(known)}")


def _print_accuracy(title: str, label: str, runs_by_label: dict[str, list[Run]]) -> None:
    columns = [(group, score) for group, scores in _COLUMNS.items() for score in scores]
    rows = []
    for name, runs in runs_by_label.items():
        row = [name]
        for group, score in columns:
            absences = group == "single" and score in ("flagged", "held")
            chosen = only(runs, group=group, **({"has_absences": True} if absences else {}))
            row.append(figure(mean(chosen, score)))
        rows.append([*row, figure(right_when_sure(runs))])
    header = [label, *(f"{group}: {score}" for group, score in columns), "Right above 0.9"]
    print_table(title, header, rows)


def _print_confidence(runs: list[Run]) -> None:
    confidences = np.concatenate([run.confidences for run in runs])
    right = np.concatenate([run.right for run in runs])
    rows = []
    for low, high in pairwise(_CONFIDENCES):
        if (chosen := (low < confidences) & (confidences <= high)).any():
            means = (figure(values[chosen].mean(), 2) for values in (confidences, right))
            rows.append([f"{low} to {high}", chosen.sum(), *means])
    print_table("The confidence of fused", ["Confidence", "Frames", "Mean", "On the object"], rows)


def _print_speed(by_tracker: dict[str, list[Run]]) -> None:
    cost = {name: milliseconds(runs) for name, runs in by_tracker.items()}
    peers = [peer for peer in ("CSRT", "NanoTrack3") if peer in cost]
    rows = (
        [
            name,
            figure(cost[name], 2),
            figure(1000 * fmean(run.start_seconds for run in runs), 2),
            *(figure(cost[peer] / cost[name], 1) if cost[name] else "" for peer in peers),
        ]
        for name, runs in by_tracker.items()
    )
    header = ["Tracker", "ms a frame", "ms to start", *(f"× {peer}'s speed" for peer in peers)]
    print_table("One object: CPU time on one thread", header, rows)


def _print_each(by_tracker: dict[str, list[Run]]) -> None:
    def cell(runs: list[Run]) -> str:
        return " / ".join(figure(mean(runs, score), 2) for score in ("auc", "held", "wrong"))

    names = dict.fromkeys(run.sequence for runs in by_tracker.values() for run in runs)
    rows = ([n, *(cell(only(runs, sequence=n)) for runs in by_tracker.values())] for n in names)
    print_table("AUC / held / wrong of each sequence", ["Sequence", *by_tracker], rows)


if __name__ == "__main__":
    main()
