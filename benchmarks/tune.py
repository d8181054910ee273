"""Fit the fused tracker's parameters on all clips, and again with each fold left out.

One sequence that is kept or lost outweighs most single changes. So all parameters are nudged at
once, both ways, on each of many random stretches, and a regression finds what each nudge earns.
The confidence is then fitted to the same runs. Run it again to go on from the result.
"""

import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks.calibration import calibrated
from benchmarks.clips import FOLDS, clips, folds, group_of, load_clip
from benchmarks.fitted import save_folds
from benchmarks.runs import for_each_clip
from benchmarks.stretches import draw_stretch
from benchmarks.tables import figure, print_table
from benchmarks.trials import Trial, run_trial
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.trackers.fused.parameters import Parameters

# These say how much risk of a wrong box is accepted, which is a choice and not a fit.
CHOSEN = ("visible", "sure")
TUNED = [
    name
    for name, value in asdict(Parameters()).items()
    if isinstance(value, float) and name not in CHOSEN
]
# A nudge multiplies by exp(±step), or for the `ADDED` adds ±step.
STEP = 0.3
STEPS = {
    "object_cells": 0.06, "filter_support": 0.08, "template_support": 0.08, "ring_gap": 0.08,
    "distractor_peak": 0.1, "good_fit": 0.12, "core": 0.15, "surround_weight": 0.15,
    "scale_gain": 0.2, "posterior_weight": 0.2, "by_correlation": 0.1, "by_usual_correlation": 0.2,
    "switch": 0.8, "near_miss": 0.8, "turn_return": 0.7, "checkpoint_time": 0.6,
}  # fmt: skip
ADDED = {"follow_quality": 0.7, "good_quality": 0.6}
# Stretches of each sequence in a round. The harder groups teach more.
SHARES = {"single": 2, "single-check": 5, "episodes": 4}
MAX_DIFFERENCE = 0.25  # in merit, that one stretch can claim


class Sample(NamedTuple):
    clip: str
    nudge: Numbers  # ±1 for each tuned parameter
    gain: float  # in merit, over the opposite nudge
    trial: Trial


def merit(trial: Trial) -> float:
    """A wrong box costs three times what a held one earns."""
    scores = trial.scores
    return scores.auc + 0.5 * scores.held - 1.5 * scores.wrong - 0.1 * trial.windows


def nudged(steps: Iterable[float]) -> Parameters:
    changes = {}
    for name, count in zip(TUNED, steps):
        value = getattr(Parameters(), name)
        moved = (
            value + ADDED[name] * count
            if name in ADDED
            else value * np.exp(STEPS.get(name, STEP) * count)
        )
        changes[name] = float(f"{moved:.3g}")
    return replace(Parameters(), **changes)


def sample_clip(rounds: int, seed: int, clip: Path) -> list[Sample]:
    random, samples = np.random.default_rng([seed, zlib.crc32(clip.name.encode())]), []
    for whole in rounds * SHARES[group_of(clip)] * load_clip(clip):
        stretch, nudge = draw_stretch(whole, random), random.choice([-1, 1], len(TUNED))
        box = stretch.first_box
        if (
            len(stretch.frames) > 10
            and box.clipped(*stretch.frames[0].shape[1::-1]).area > box.area / 2
        ):
            one, other = (run_trial(stretch, nudged(sign * nudge)) for sign in (1, -1))
            gain = np.clip(merit(one) - merit(other), -MAX_DIFFERENCE, MAX_DIFFERENCE)
            samples.append(Sample(clip.name, nudge, gain, one))
    return samples


def significance(samples: list[Sample]) -> Numbers:
    """What each nudge earns, in standard errors."""
    nudges, gains = np.array([s.nudge for s in samples]), np.array([s.gain for s in samples])
    effects = np.linalg.lstsq(nudges, gains, rcond=None)[0]
    return effects * np.sqrt(len(samples)) / np.std(gains - nudges @ effects)


def fitted(samples: list[Sample]) -> Parameters:
    """Each parameter takes up to one nudge, and little of it while the gain may be chance."""
    z = significance(samples)
    return calibrated(nudged(z * abs(z) / (z * z + 4)), [sample.trial for sample in samples])


@click.command(help=__doc__)
@click.option("--rounds", default=6, show_default=True, help="One takes about three CPU minutes.")
@click.option("--seed", default=0, show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 4))
def main(rounds: int, seed: int, jobs: int) -> None:
    samples, fold_of = for_each_clip(partial(sample_clip, rounds, seed), clips(), jobs), folds()
    save_folds([fitted([s for s in samples if fold_of[s.clip] != fold]) for fold in range(FOLDS)])
    best = fitted(samples)
    rows = (
        [name, getattr(Parameters(), name), getattr(best, name), figure(z, 1)]
        for name, z in zip(TUNED, significance(samples))
    )
    header = ["Parameter", "Now", "Fitted", "Gain from more, in standard errors"]
    print_table(f"Fitted on all clips, from {len(samples)} stretches", header, rows)
    print(best.continuity, best.identity, sep="\n")


if __name__ == "__main__":
    main()
