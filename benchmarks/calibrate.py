"""Fit the weights of the fused tracker's confidence, and check those in use on each half."""

from itertools import pairwise

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.episodes import draw_episode, follow
from benchmarks.sequences import load_single, single_names
from benchmarks.tables import print_table
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.threads import limit_threads
from olnt_ros.trackers.fused.confidence import WEIGHTS, Cues

EPISODES = 5  # of each sequence
ON_THE_OBJECT = 0.3  # overlap
RIDGE = 5e-5  # few frames are at the image's edge, and would give its cue a step
EDGES = (0.0, 0.2, 0.5, 0.8, 0.9, 1.0)


def gather(half: str) -> tuple[Numbers, Numbers]:
    """For each labelled frame, the cues, and whether the box was on a visible object."""
    random, cues, right = np.random.default_rng(0), [], []
    for name in single_names(half):
        whole = load_single(name)
        for _ in range(EPISODES):
            episode = draw_episode(whole, random)
            _, overlaps, seen = follow(episode)
            labelled = np.isfinite(overlaps) | episode.absent[1:]
            cues.append(np.array(seen)[labelled])
            right.append(overlaps[labelled] > ON_THE_OBJECT)
    return np.concatenate(cues), np.concatenate(right).astype(float)


def fit(cues: Numbers, right: Numbers) -> Numbers:
    def loss(weights: Numbers) -> tuple[float, Numbers]:
        odds = cues @ weights
        value = np.mean(np.logaddexp(0, odds) - right * odds) + RIDGE * weights @ weights / 2
        return value, (expit(odds) - right) @ cues / len(cues) + RIDGE * weights

    return minimize(loss, np.zeros(cues.shape[1]), jac=True).x


@click.command(help=__doc__)
def main() -> None:
    limit_threads(1)
    # The halves differ in how often a wrong thing is followed, so a fit on one misleads the other.
    halves = {half: gather(half) for half in "ab"}
    together = map(np.concatenate, zip(*halves.values()))
    print("WEIGHTS =", Cues(*fit(*together).round(2).tolist()))
    rows = []
    for low, high in pairwise(EDGES):
        row = [f"{low} to {high}"]
        for cues, right in halves.values():
            confidence = expit(cues @ WEIGHTS)
            chosen = (low <= confidence) & (confidence < high)
            row += [str(chosen.sum()), *(f"{x[chosen].mean():.2f}" for x in (confidence, right))]
        rows.append(row)
    columns = [f"{name}, {half}" for half in halves for name in ("Frames", "Mean", "On the object")]
    print_table("Confidence on each half", ["Confidence", *columns], rows)


if __name__ == "__main__":
    main()
