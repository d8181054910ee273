"""The appearance model of section 3.3: incremental PCA, after Ross, Lim, Lin and Yang (2008)."""

import math
from dataclasses import dataclass

import numpy as np

from olnt_ros.frames import Floats

SIDE = 32
COARSE_SIDE = SIDE // 2
COMPONENTS = 16
MIN_SINGULAR_VALUE = 0.05  # below it a direction is rounding error or sensor noise


@dataclass(frozen=True)
class Subspace:
    mean: Floats
    basis: Floats  # orthonormal rows
    singular_values: Floats
    count: float = 1.0  # of patches learned, less those forgotten

    @classmethod
    def of(cls, patch: Floats) -> "Subspace":
        return cls(patch, np.zeros((0, len(patch)), np.float32), np.zeros(0, np.float32))

    def updated(self, batch: Floats, keep: float) -> "Subspace":
        """The principal components of the old patches, weighted by `keep`, and the new ones."""
        old, new = keep * self.count, len(batch)
        batch_mean = batch.mean(axis=0)
        shift = math.sqrt(old * new / (old + new)) * (batch_mean - self.mean)
        kept = math.sqrt(keep) * self.singular_values[:, None] * self.basis
        basis, values = principal_rows(np.vstack([kept, batch - batch_mean, shift]))
        mean = (old * self.mean + new * batch_mean) / (old + new)
        return Subspace(mean, basis, values, old + new)

    def halved(self) -> "Subspace":
        """The same model for patches of half the side."""
        rows = np.vstack([self.mean, self.singular_values[:, None] * self.basis])
        blocks = rows.reshape(-1, COARSE_SIDE, 2, COARSE_SIDE, 2)
        pairs = blocks[:, :, 0] + blocks[:, :, 1]
        small = (pairs[..., 0] + pairs[..., 1]).reshape(len(rows), -1) / 4
        return Subspace(small[0], *principal_rows(small[1:]), self.count)


def principal_rows(rows: Floats) -> tuple[Floats, Floats]:
    """The leading right singular vectors and values, from the rows' small Gram matrix."""
    exact = rows.astype(np.float64)
    squares, vectors = np.linalg.eigh(exact @ exact.T)
    leading = np.flatnonzero(squares > MIN_SINGULAR_VALUE**2)[::-1][:COMPONENTS]
    values = np.sqrt(squares[leading])
    basis = (vectors[:, leading] / values).T @ exact
    return basis.astype(np.float32), values.astype(np.float32)
