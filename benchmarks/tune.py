"""Tune the fused tracker's constants on half a of the sequences, and print them.

One sequence flipping outweighs most single changes, so all constants are nudged at once, both ways,
on a fresh random episode each time (simultaneous perturbation).
"""

import time
from importlib import import_module

import click
import numpy as np

from benchmarks.episodes import draw_episode, follow
from benchmarks.sequences import Sequence, load_single, single_names
from olnt_ros.threads import limit_threads

# How far each constant is nudged: by a factor of exp(step), or by `step` itself for ADDED.
MULTIPLIED = {
    "appearance": {
        "FILTER_RATE": 0.3, "TEMPLATE_RATE": 0.3, "TRIAL_HASTE": 0.3,
        "FIRST_VIEW_WEIGHT": 0.5,
    },
    "audit": {"RECOGNISED": 0.1, "CLEARLY": 0.3},
    "confidence": {
        "BY_CORRELATION_CHANGE": 0.25, "BY_COLOUR_CHANGE": 0.3, "BY_PEAK_CHANGE": 0.6,
        "BY_LEAD": 0.25, "BY_DISTANCE": 0.25, "BY_PEAK": 0.4,
    },
    "correlation": {"SUPPORT": 0.1, "PENALTY": 0.4, "STEERING": 0.4, "ANCHOR": 0.6},
    "course": {"MIN_SPREAD": 0.4, "SPREAD_PER_ERROR": 0.35, "COASTING": 0.5},
    "locator": {
        "POSTERIOR_WEIGHT": 0.2, "DISTANCE_COST": 0.4, "PULL": 0.4, "OBJECT_CELLS": 0.08,
        "MIN_CELL": 0.25, "LOOKALIKE": 0.12, "NOVICE": 0.9,
    },
    "outline": {"SIGNATURE_FLOOR": 0.3},
    "pixels": {
        "CORE": 0.15, "SURROUND_WEIGHT": 0.2, "RING": 0.15, "FAR_WEIGHT": 0.6, "GAP": 0.08,
        "RATE": 0.4, "REPLAY": 0.4, "COUNTED": 0.4, "ODDS": 0.5, "RARE": 0.8,
    },
    "scout": {"FADE": 0.5, "SAME": 0.15, "OBJECTION": 0.5},
    "search": {"WATCH": 0.5, "DISOWN": 0.4},
    "shape": {
        "SCALE_GAIN": 0.25, "ASPECT_GAIN": 0.35, "TURN_GAIN": 0.3, "OUTLINE_SHIFT": 0.5,
        "OUTLINE_SCALE": 0.4, "OUTLINE_ASPECT": 0.4, "OUTLINE_TURN": 0.5, "OUTLINE_SHRINK": 0.35,
        "HABIT_RATE": 0.5, "ASPECT_RETURN": 0.6, "TURN_RETURN": 0.6, "SCALE_RETURN": 0.8,
        "SHRINK_GAIN": 0.15, "GOOD_FIT": 0.12, "RIGID_FIT": 0.08, "DISTINCT": 0.12,
    },
    "template": {"SUPPORT": 0.08, "ANCHOR": 0.5, "STEADY_SHARE": 0.5},
}  # fmt: skip
ADDED = {
    "scout": {"KEEP": 0.4, "RETURN": 0.4, "TAKE": 0.5},
    "search": {"SURE": 0.4, "ALARM": 0.6, "BETTER": 0.5, "NEARBY": 0.4, "LEAD": 0.6},
}
BATCH, STEP, MAX_DIFFERENCE = 20, 0.12, 0.25
ROBOT_VIDEO = ("uav_", "dtb_", "vot")  # drawn twice as often: it is what robots see


def merit(episode: Sequence) -> float:
    """Mean overlap, less charges for a wrong state and for frames spent searching."""
    estimates, overlaps, _ = follow(episode)
    visible = np.array([estimate.visible for estimate in estimates])
    missed, fooled = ~visible & (overlaps > 0.3), visible & (overlaps < 0.1)
    charges = 0.15 * missed + 0.1 * fooled + 0.6 * (visible & episode.absent[1:]) + 0.04 * ~visible
    return float(np.nanmean(overlaps) - charges.mean())


@click.command(help=__doc__)
@click.option("--minutes", default=30.0, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(minutes: float, seed: int) -> None:
    limit_threads(1)
    constants = [
        (import_module(f"olnt_ros.trackers.fused.{module}"), name, step, table is ADDED)
        for table in (MULTIPLIED, ADDED)
        for module, steps in table.items()
        for name, step in steps.items()
    ]
    first = [getattr(module, name) for module, name, *_ in constants]

    def apply(offsets: np.ndarray) -> None:
        for (module, name, step, added), value, offset in zip(constants, first, offsets):
            moved = value + step * offset if added else value * np.exp(step * offset)
            setattr(module, name, float(moved))

    sequences = [load_single(name) for name in single_names("a")]
    sequences += [sequence for sequence in sequences if sequence.name.startswith(ROBOT_VIDEO)]
    random = np.random.default_rng(seed)
    offsets, end = np.zeros(len(constants)), time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        slope = np.zeros_like(offsets)
        for _ in range(BATCH):
            episode = draw_episode(sequences[random.integers(len(sequences))], random)
            nudge, difference = random.choice([-1, 1], len(offsets)), 0.0
            for sign in (1, -1):
                apply(offsets + sign * nudge)
                difference += sign * merit(episode)
            slope += nudge * np.sign(difference) * min(abs(difference), MAX_DIFFERENCE) ** 0.75
        offsets += STEP * slope
        apply(offsets)
        values = (
            f"{module.__name__.rpartition('.')[2]}.{name}={getattr(module, name):.3g}"
            for module, name, *_ in constants
        )
        print(*values, flush=True)


if __name__ == "__main__":
    main()
