"""The growing and pruning radial basis function network (OLNT section III.B)."""

import math

import numpy as np
from numpy.typing import NDArray

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel
from olnt_ros.trackers.olnt.features import FEATURES

Counts = NDArray[np.int32]

MAX_NEURONS = 32
# A neuron is a column of `neurons`: W = [α, μ, σ] of Eq. 13, then its class, ±1, or 0 if unused.
WEIGHT, CENTRE, WIDTH, CLASS = 0, 1, FEATURES + 1, FEATURES + 2
PARAMETERS = FEATURES + 2

NOVEL_DISTANCE = 0.4  # ε1
OVERLAP = 0.7  # κ
MIN_WIDTH, MAX_WIDTH = 0.05, 0.2
MAX_WEIGHT = 4.0
MAX_RISK = 1.5
MEASUREMENT_NOISE = 1.001  # R
PROCESS_NOISE = 1e-4  # P_Q, relative to the first covariance
SHAPE_VARIANCE = 1e-3  # first covariance of centre and width; that of the weight is 1
MIN_OBJECTION = 0.05  # the output against a sample's label for which a neuron is corrected
IDLE_OUTPUT = 0.1  # δ
PRUNE_AFTER = 400  # M: samples of its class that a neuron may sit out
REPLACE_AFTER = 200  # the same, when a new neuron needs its place


class Network:
    def __init__(self) -> None:
        self.neurons = np.zeros((PARAMETERS + 1, MAX_NEURONS), np.float32)
        self.neurons[WIDTH] = MAX_WIDTH
        self.covariances = np.zeros((MAX_NEURONS, PARAMETERS, PARAMETERS), np.float32)
        self.idle = np.zeros(MAX_NEURONS, np.int32)
        self.risks = np.ones(2, np.float32)  # m0 of the background, m1 of the object

    def posterior(self, features: Floats) -> Floats:
        """For each column of `features`, the probability that it is the object's."""
        result = np.zeros(features.shape[1], np.float32)
        posterior(self.neurons, features, result)
        return result

    def learn(self, samples: Floats, labels: Floats) -> None:
        """Present each column of `samples` once, then adapt the risk factors."""
        scratch = np.empty((4, MAX_NEURONS), np.float32)
        learn(self.neurons, self.covariances, self.idle, self.risks, samples, labels, scratch)
        adapt_risks(self.posterior(samples), labels, self.risks)


@kernel
def gaussian(exponent: np.float32) -> np.float32:
    """exp(−exponent) within 1e-4, as a polynomial, because that vectorises."""
    t = np.float32(1 / 16) * exponent
    t = t if t < np.float32(1) else np.float32(1)
    value = np.float32(1) - t * (np.float32(1) - t * (np.float32(0.5) - t * np.float32(1 / 6)))
    value *= value
    value *= value
    value *= value
    return value * value


@kernel
def posterior(neurons: Floats, features: Floats, result: Floats) -> None:
    """OLNT Eq. 3 with the squared norm, then Eq. 7 and 8. `result` starts at 0."""
    for j in range(MAX_NEURONS):
        if neurons[CLASS, j] == 0:
            continue
        weight, sharpness = neurons[WEIGHT, j], np.float32(0.5) / neurons[WIDTH, j] ** 2
        # Held in locals, so that the loop over the cells vectorises.
        m0, m1, m2 = neurons[CENTRE, j], neurons[CENTRE + 1, j], neurons[CENTRE + 2, j]
        m3, m4, m5 = neurons[CENTRE + 3, j], neurons[CENTRE + 4, j], neurons[CENTRE + 5, j]
        for n in range(len(result)):
            a, b, c = features[0, n] - m0, features[1, n] - m1, features[2, n] - m2
            d, e, f = features[3, n] - m3, features[4, n] - m4, features[5, n] - m5
            squared = a * a + b * b + c * c + d * d + e * e + f * f
            result[n] += weight * gaussian(sharpness * squared)
    for n in range(len(result)):
        value = np.float32(0.5) * result[n] + np.float32(0.5)
        value = value if value > 0 else np.float32(0)
        result[n] = value if value < np.float32(1) else np.float32(1)


@kernel
def hinge_loss(label: float, output: float, risk: float) -> float:
    """OLNT Eq. 5."""
    margin = label * output
    if margin < -1:
        return -(risk + 1) * (risk + 1) * margin
    miss = label - (risk * output if margin < 0 else output)
    return miss * miss if margin < 1 else 0.0


@kernel
def kalman_step(
    neurons: Floats,
    covariance: Floats,
    j: int,
    sample: Floats,
    innovation: float,
    scratch: Floats,
) -> None:
    """OLNT Eq. 13 to 16 for neuron j, with the signed innovation y·√e."""
    slope, spread = scratch[2], scratch[3]  # B and P·B
    squared, activation = scratch[0, j], scratch[1, j]
    width = neurons[WIDTH, j]
    pull = neurons[WEIGHT, j] * activation / (width * width)
    slope[WEIGHT], slope[WIDTH] = activation, pull * squared / width
    for d in range(FEATURES):
        slope[CENTRE + d] = pull * (sample[d] - neurons[CENTRE + d, j])
    variance = np.float32(MEASUREMENT_NOISE)
    for a in range(PARAMETERS):
        total = np.float32(0)
        for b in range(PARAMETERS):
            total += covariance[a, b] * slope[b]
        spread[a] = total
        variance += slope[a] * total
    for a in range(PARAMETERS):
        gain = spread[a] / variance
        neurons[a, j] += gain * innovation
        for b in range(PARAMETERS):
            covariance[a, b] -= gain * spread[b]
        covariance[a, a] += PROCESS_NOISE * (1.0 if a == WEIGHT else SHAPE_VARIANCE)
    neurons[WEIGHT, j] = min(max(neurons[WEIGHT, j], -MAX_WEIGHT), MAX_WEIGHT)
    neurons[WIDTH, j] = min(max(neurons[WIDTH, j], MIN_WIDTH), MAX_WIDTH)


@kernel
def learn(
    neurons: Floats,
    covariances: Floats,
    idle: Counts,
    risks: Floats,
    samples: Floats,
    labels: Floats,
    scratch: Floats,
) -> None:
    """The paper's neural learning algorithm: grow or update, then prune, for each sample."""
    squared, activations = scratch[0], scratch[1]
    for n in range(len(labels)):
        sample, label = samples[:, n], labels[n]
        output = total = np.float32(0)
        for j in range(len(squared)):
            distance = np.float32(0)
            for d in range(FEATURES):
                offset = samples[d, n] - neurons[CENTRE + d, j]
                distance += offset * offset
            width = neurons[WIDTH, j]
            activation = gaussian(np.float32(0.5) * distance / (width * width))
            squared[j], activations[j] = distance, activation
            output += neurons[WEIGHT, j] * activation
            total += activation if neurons[CLASS, j] == label else np.float32(0)

        nearest, least, spare, longest = -1, np.float32(np.inf), -1, REPLACE_AFTER
        for j in range(MAX_NEURONS):
            if neurons[CLASS, j] == label:
                idle[j] = idle[j] + 1 if activations[j] < IDLE_OUTPUT * total else 0  # Eq. 17
                if idle[j] > PRUNE_AFTER:
                    neurons[CLASS, j] = neurons[WEIGHT, j] = 0
                elif squared[j] < least:
                    nearest, least = j, squared[j]
            waited = idle[j] if neurons[CLASS, j] != 0 else PRUNE_AFTER + 1
            if waited > longest:
                spare, longest = j, waited

        innovation = label * math.sqrt(hinge_loss(label, float(output), risks[int(label > 0)]))
        # A mistake has e ≥ 1 > ε2, so it meets the growth criterion. Far from every neuron the
        # output is about 0, and its sign says nothing: that counts as a mistake too.
        mistaken = label * output <= 0 or (least > NOVEL_DISTANCE**2 and label * output < 0.5)
        if mistaken and spare >= 0:
            neurons[WEIGHT, spare] = min(max(innovation, -MAX_WEIGHT), MAX_WEIGHT)  # Eq. 10
            for d in range(FEATURES):
                neurons[CENTRE + d, spare] = sample[d]  # Eq. 11
            neurons[WIDTH, spare] = min(max(OVERLAP * math.sqrt(least), MIN_WIDTH), MAX_WIDTH)
            neurons[CLASS, spare], idle[spare] = label, 0
            for a in range(PARAMETERS):
                for b in range(PARAMETERS):
                    covariances[spare, a, b] = 0
                covariances[spare, a, a] = 1.0 if a == WEIGHT else SHAPE_VARIANCE
        elif nearest >= 0 and innovation != 0:
            kalman_step(neurons, covariances[nearest], nearest, sample, innovation, scratch)
            # The paper updates the nearest neuron alone, so one that reaches over the other
            # class would never draw back.
            objector, loudest = -1, np.float32(MIN_OBJECTION)
            for j in range(MAX_NEURONS):
                objection = -label * neurons[WEIGHT, j] * activations[j]
                if objection > loudest:
                    objector, loudest = j, objection
            if objector >= 0:
                kalman_step(neurons, covariances[objector], objector, sample, innovation, scratch)


@kernel
def adapt_risks(posteriors: Floats, labels: Floats, risks: Floats) -> None:
    """OLNT Eq. 6 with β = 1, bounded: as printed, one bad frame raises a factor towards 100."""
    for side in range(2):
        total, count = 0.0, 0
        for n in range(len(labels)):
            if (labels[n] > 0) == (side == 1):
                total += 1 / (posteriors[n] + 0.01 if side == 1 else 1.01 - posteriors[n])
                count += 1
        if count:
            risks[side] = min(max(total / count, 1.0), MAX_RISK)
