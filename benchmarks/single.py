"""One object: our trackers and their peers, on the same frames in one run."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, median

import click

from benchmarks.peers import PEERS, check_peer
from benchmarks.runs import OURS, Plan, Run, run_all
from benchmarks.sequences import HALVES, PAPER_SEQUENCES, VARIANTS, single_names
from benchmarks.tables import figure, print_table

_VARIANT_NAMES = {"third": "every third frame", "later": "later start"}


@click.command()
@click.argument("trackers", nargs=-1)
@click.option("--half", type=click.Choice(list(HALVES)), default="all", show_default=True)
@click.option("--sequences", metavar="A,B", help="Only these.")
@click.option(
    "--variants", default="third", show_default=True, help=f"none, all, or of {VARIANTS[1:]}."
)
@click.option("--seeds", type=click.IntRange(1), default=1, help="Score the median of this many.")
@click.option(
    "--nano",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="OLNT_NANO",
    help="A folder with NanoTrack v2's two ONNX files; also read from OLNT_NANO.",
)
@click.option("--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 4))
@click.option("--each", is_flag=True, help="Also print every sequence's AUC.")
def main(
    trackers: tuple[str, ...],
    half: str,
    sequences: str | None,
    variants: str,
    seeds: int,
    nano: Path | None,
    jobs: int,
    each: bool,
) -> None:
    """Score TRACKERS, by default all: fused olnt validation NanoTrack CSRT KCF MOSSE.

    One of ours can carry options for its constructor: NAME:key=value,key=value.
    """
    trackers = trackers or (*OURS, *(peer for peer in PEERS if nano or peer != "NanoTrack"))
    names = sequences.split(",") if sequences else single_names(half)
    kinds = {"all": VARIANTS[1:], "none": ()}.get(variants, tuple(variants.split(",")))
    _check("tracker", (tracker.partition(":")[0] for tracker in trackers), (*OURS, *PEERS))
    _check("sequence", names, single_names())
    _check("variant", kinds, VARIANTS[1:])
    for peer in set(trackers) & set(PEERS):
        check_peer(peer, nano)

    runs = run_all(Plan(trackers, ("plain", *kinds), seeds, nano), names, jobs)
    by_tracker = {name: [run for run in runs if run.tracker == name] for name in trackers}
    _print_accuracy(by_tracker, names, kinds)
    _print_speed(by_tracker)
    if each:
        rows = ([n, *(figure(score(r, "auc", [n])) for r in by_tracker.values())] for n in names)
        print_table("AUC of each sequence", ["Sequence", *trackers], rows)


def score(runs: list[Run], field: str, names: Iterable[str], variant: str = "plain") -> float:
    """The mean over these sequences of the median over seeds."""
    seeds = (
        [getattr(run.scores, field) for run in runs if (run.sequence, run.variant) == (n, variant)]
        for n in names
    )
    medians = [median(values) for values in seeds if values]
    return fmean(medians) if medians else math.nan


def _check(kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := set(given) - set(known):
        raise click.UsageError(f"there is no {kind} {min(unknown)}: give {', '.join(known)}")


def _print_accuracy(
    by_tracker: dict[str, list[Run]], names: list[str], variants: tuple[str, ...]
) -> None:
    paper = PAPER_SEQUENCES if set(PAPER_SEQUENCES) <= set(names) else ()
    rows = []
    for tracker, runs in by_tracker.items():
        absences = {run.sequence for run in runs if run.has_absences}
        values = [
            score(runs, "auc", names),
            *(score(runs, "auc", single_names(half)) for half in "ab"),
            *(score(runs, "auc", names, variant) for variant in variants),
            score(runs, "precision", names),
            score(runs, "flagged", absences),
            score(runs, "held", absences),
            score(runs, "overlap", paper),
        ]
        rows.append([tracker, *map(figure, values)])
    header = ["Tracker", "AUC", "half a", "half b", *(_VARIANT_NAMES.get(v, v) for v in variants)]
    header += ["Precision", "Flagged", "Held", "Overlap, the paper's four"]
    print_table(f"One object: accuracy on {len(names)} sequences", header, rows)


def _print_speed(by_tracker: dict[str, list[Run]]) -> None:
    plain = {name: [r for r in runs if r.variant == "plain"] for name, runs in by_tracker.items()}
    cost = {
        name: sum(run.seconds for run in runs) / max(sum(run.timed_frames for run in runs), 1)
        for name, runs in plain.items()
    }
    peers = [peer for peer in ("CSRT", "NanoTrack") if peer in cost]
    rows = (
        [
            name,
            figure(1000 * cost[name], 2),
            figure(1000 * fmean(run.start_seconds for run in runs), 2),
            *(figure(cost[peer] / cost[name], 1) if cost[name] else "" for peer in peers),
        ]
        for name, runs in plain.items()
    )
    header = ["Tracker", "ms a frame", "ms to start", *(f"× {peer}'s speed" for peer in peers)]
    print_table("One object: CPU time on one thread", header, rows)


if __name__ == "__main__":
    main()
