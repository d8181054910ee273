"""The least soft-threshold squares distance of Wang, Lu and Yang (2013).

For a patch y, a mean μ and an orthonormal basis U, it is the least ½‖y − μ − Ux − s‖² + λ‖s‖₁ over
x and s, found by turns. The outliers s take up an occluder. NaN marks a pixel known to be hidden.
"""

import math

import numpy as np

from olnt_ros.frames import Floats
from olnt_ros.jit import kernel

LAMBDA = 0.05
OUTLIER = 2 * LAMBDA
# No pixel costs more than this. Unbounded, the box gains by sliding away from an occluder.
MAX_COST = LAMBDA * (OUTLIER - LAMBDA / 2)
HIDDEN_COST = MAX_COST / 2  # between a match and a miss, so that hiding places don't attract


def soft_threshold_fit(
    patches: Floats, mean: Floats, basis: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Each patch's distance, as a share of the greatest possible, and its residual y − μ − Ux."""
    residuals, inliers = np.empty_like(patches), np.empty_like(patches)
    distances = np.empty(len(patches), np.float32)
    centre(patches, mean, residuals, inliers)
    for _ in range(steps):
        # x moves by Uᵀ(r − s), and r − s is the residual clipped to ±λ.
        soft_threshold(residuals, inliers @ basis.T @ basis, inliers, distances)
    return distances, residuals


def correlations(patches: Floats, template: Floats) -> Floats:
    """Each patch's correlation coefficient with the template; about 0 if either is flat."""
    result = np.empty(len(patches), np.float32)
    correlate(patches, template, result)
    return result


@kernel
def centre(patches: Floats, mean: Floats, residuals: Floats, inliers: Floats) -> None:
    for n in range(len(patches)):
        patch, row, kept = patches[n], residuals[n], inliers[n]
        for k in range(len(patch)):
            residual = patch[k] - mean[k]
            row[k] = residual
            kept[k] = residual if residual == residual else np.float32(0)


@kernel
def soft_threshold(residuals: Floats, change: Floats, inliers: Floats, distances: Floats) -> None:
    """Take `change` off r. With s its soft threshold, give r − s and ½‖r − s‖² + λ‖s‖₁."""
    limit, ceiling = np.float32(LAMBDA), np.float32(MAX_COST)
    for n in range(len(residuals)):
        row, step, kept, total = residuals[n], change[n], inliers[n], np.float32(0)
        for k in range(len(row)):
            residual = row[k] - step[k]
            inlier = residual if residual < limit else limit
            inlier = inlier if inlier > -limit else -limit
            cost = inlier * (residual - np.float32(0.5) * inlier)
            cost = cost if cost < ceiling else ceiling
            known = residual == residual
            row[k] = residual
            kept[k] = inlier if known else np.float32(0)
            total += cost if known else np.float32(HIDDEN_COST)
        distances[n] = total / (ceiling * len(row))


@kernel
def correlate(patches: Floats, template: Floats, result: Floats) -> None:
    zero = np.float32(0)
    for n in range(len(patches)):
        patch = patches[n]
        count = sum_a = sum_b = aa = bb = ab = zero
        for k in range(len(patch)):
            value, expected = patch[k], template[k]
            known = value == value
            a, b = value if known else zero, expected if known else zero
            count += np.float32(1) if known else zero
            sum_a, sum_b = sum_a + a, sum_b + b
            aa, bb, ab = aa + a * a, bb + b * b, ab + a * b
        share = 1 / max(float(count), 1.0)
        spread = abs((aa - share * sum_a * sum_a) * (bb - share * sum_b * sum_b))
        result[n] = (ab - share * sum_a * sum_b) / math.sqrt(spread + 1.0)
