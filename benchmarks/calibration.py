"""Fits the weights of the fused tracker's confidence to trials, through the filter's recursion."""

from dataclasses import replace

import numba
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.trials import Trial
from olnt_ros.evaluation.overlap import Numbers
from olnt_ros.trackers.fused.confidence import ContinuityCues, IdentityCues
from olnt_ros.trackers.fused.parameters import Parameters

RIDGE = 1e-3  # on the weights of standardised cues
LABEL_NOISE = 0.003  # so that no single frame can cost without bound
# The bounds of each weight. Signs are fixed, or the fit would learn the habits of the tracker that
# ran the trials. The video has few things of one colour and another pattern, so misfit is held up.
_BOUNDS = dict.fromkeys(("quality", "peak", "lead", "colour", "similarity"), (0, np.inf))
_BOUNDS |= {"constant": (-np.inf, np.inf), "fresh": (-np.inf, np.inf), "misfit": (-np.inf, -3.0)}


def calibrated(parameters: Parameters, trials: list[Trial]) -> Parameters:
    """`parameters` with the weights that make the labels of these trials likeliest."""
    continuity, identity, right, weights, steps, switched = (
        np.concatenate([getattr(trial, name) for trial in trials])
        for name in ("continuity_cues", "identity_cues", "right", "weights", "steps", "switched")
    )
    rates = [-np.expm1(-steps / time) for time in (parameters.rise_time, parameters.fall_time)]
    rates[0][identity[:, 0, IdentityCues._fields.index("fresh")] == 1] = 1
    first = np.concatenate([np.arange(len(trial.switched)) == 0 for trial in trials])
    weights, split = weights / weights[:, 0].sum(), continuity.shape[1]
    continuity_scaling, identity_scaling = (
        _standardising(continuity),
        _standardising(identity[:, 0]),
    )
    continuity, identity = (
        continuity @ continuity_scaling,
        identity.reshape(-1, identity.shape[2]) @ identity_scaling,
    )
    names = (*ContinuityCues._fields, *IdentityCues._fields)
    ridge = RIDGE * np.not_equal(names, "constant")

    def loss(values: Numbers) -> tuple[float, Numbers]:
        single = values.astype(np.float32)
        chances = (
            expit(continuity @ single[:split]),
            expit(identity @ single[split:]).reshape(-1, 2),
        )
        total, by_continuity, by_identity = loss_and_slopes(
            *chances, right, weights, switched, first, *rates
        )
        slopes = np.r_[by_continuity @ continuity, by_identity.ravel() @ identity]
        return total + ridge @ values**2 / 2, slopes + ridge * values

    start = np.zeros(len(names))
    start[[0, split]] = 5, -1  # tracks mostly continue, and most candidates are wrong
    # A bound of the raw weight is one of the standardised weight too, after this scaling.
    gains = np.r_[continuity_scaling.diagonal(), identity_scaling.diagonal()]
    bounds = np.array([_BOUNDS.get(name, (-np.inf, 0)) for name in names]) / gains[:, None]
    values = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return replace(
        parameters,
        continuity=ContinuityCues(*(continuity_scaling @ values[:split]).round(2).tolist()),
        identity=IdentityCues(*(identity_scaling @ values[split:]).round(2).tolist()),
    )


def _standardising(cues: Numbers) -> Numbers:
    """The matrix that gives each cue, but the constant first one, mean 0 and deviation 1."""
    gains = np.r_[1, 1 / (cues[:, 1:].std(axis=0) + 0.05)]
    matrix = np.diag(gains)
    matrix[0, 1:] = -gains[1:] * cues[:, 1:].mean(axis=0)
    return matrix.astype(np.float32)


@numba.njit
def loss_and_slopes(continuity, identity, right, weights, switched, first, rise, fall):
    """The cross-entropy of `confidence.updated`, and its slope by the log-odds of each input."""
    before, after, rate = np.empty((3, len(continuity)))
    confidence = 1.0
    for n in range(len(continuity)):
        before[n] = 1.0 if first[n] else confidence
        kept = before[n] * continuity[n]
        rate[n] = rise[n] if identity[n, 0] > kept else fall[n]
        after[n] = kept + rate[n] * (identity[n, 0] - kept)
        confidence = (1 - after[n]) * identity[n, 1] if switched[n] else after[n]
    by_continuity, by_identity = np.empty_like(continuity), np.empty_like(identity)
    total = by_next = 0.0
    for n in range(len(continuity) - 1, -1, -1):
        near, found = after[n], (1 - after[n]) * identity[n, 1]
        near_likelihood = (near if right[n, 0] else 1 - near) + LABEL_NOISE
        found_likelihood = (found if right[n, 1] else 1 - found) + LABEL_NOISE
        total -= weights[n, 0] * np.log(near_likelihood) + weights[n, 1] * np.log(found_likelihood)
        by_found = weights[n, 1] * (1 - 2 * right[n, 1]) / found_likelihood + by_next * switched[n]
        by_near = weights[n, 0] * (1 - 2 * right[n, 0]) / near_likelihood
        by_near += by_next * (1 - switched[n]) - by_found * identity[n, 1]
        by_kept = by_near * (1 - rate[n])
        by_continuity[n] = by_kept * before[n] * continuity[n] * (1 - continuity[n])
        by_identity[n, 0] = by_near * rate[n] * identity[n, 0] * (1 - identity[n, 0])
        by_identity[n, 1] = by_found * found * (1 - identity[n, 1])
        by_next = 0.0 if first[n] else by_kept * continuity[n]
    return total, by_continuity, by_identity
