"""One appearance model of the pool: a subspace for texture, and histograms for colour."""

from typing import NamedTuple

import numpy as np

from olnt_ros.clock import blend_rate
from olnt_ros.frames import Floats
from olnt_ros.trackers.validation.colour import Histograms
from olnt_ros.trackers.validation.distance import OUTLIER, correlations, soft_threshold_fit
from olnt_ros.trackers.validation.subspace import Subspace

BATCH_TIME, MAX_BATCH = 0.19, 8  # seconds and patches between updates of the subspace
TEXTURE_TIME, COLOUR_TIME = 3.0, 1.5  # seconds over which each forgets
FULL_STEPS = 3


class Crop(NamedTuple):
    """What one pose shows."""

    patch: Floats
    colours: Histograms


class Fit(NamedTuple):
    distances: tuple[float, float]  # d1 and d2
    residual: Floats


class AppearanceModel:
    """Its parts are replaced and never changed, so a shallow copy is a separate model."""

    def __init__(self, first: Crop) -> None:
        self._set_texture(Subspace.of(np.nan_to_num(first.patch)))
        self._set_colours(first.colours)

    def distances(self, patches: Floats, fine: bool) -> Floats:
        """d1 of each patch, near enough to rank them."""
        texture = self.texture if fine else self._coarse
        return soft_threshold_fit(patches, texture.mean, texture.basis, 2 if fine else 1)[0]

    def fit(self, look: Crop) -> Fit:
        mean, basis = self.texture.mean, self.texture.basis
        distances, residuals = soft_threshold_fit(look.patch[None], mean, basis, FULL_STEPS)
        return Fit((float(distances[0]), self.colours.distance(look.colours)), residuals[0])

    def confidence(self, look: Crop, fit: Fit) -> float:
        """Texture and colour fused: colour counts as far as it tells the object from the rest."""
        texture = max(float(correlations(look.patch[None], look.patch - fit.residual)[0]), 0.0)
        # Only a colour that is known as the object's counts for it; a new one has posterior 0.5.
        evidence = np.maximum(self.posterior - np.float32(0.5), 0)
        seen, usual = (
            float((c.inside - c.outside) @ evidence) for c in (look.colours, self.colours)
        )
        colour = min(max(seen / max(usual, 1e-6), 0.0), 1.0)
        fused = (1 - self.separation) * texture + self.separation * colour
        return min(max(fused, texture**4), 1.0)  # a sure texture outlasts a change of light

    def learn(self, look: Crop, dt: float) -> None:
        """Outliers and hidden pixels are learned as the mean, which leaves them as they were."""
        inliers = np.abs(self.fit(look).residual) <= OUTLIER
        self._batch += (np.where(inliers, look.patch, self.texture.mean),)
        self._batch_time += dt
        if self._batch_time >= BATCH_TIME or len(self._batch) == MAX_BATCH:
            keep = 1 - blend_rate(self._batch_time, TEXTURE_TIME)
            self._set_texture(self.texture.updated(np.array(self._batch), keep))
        self._set_colours(self.colours.blended(look.colours, blend_rate(dt, COLOUR_TIME)))

    def _set_texture(self, texture: Subspace) -> None:
        self.texture, self._coarse = texture, texture.halved()
        self._batch: tuple[Floats, ...] = ()
        self._batch_time = 0.0

    def _set_colours(self, colours: Histograms) -> None:
        self.colours, self.posterior = colours, colours.posterior()
        # 0 if the surroundings have the object's colours, 1 if they share none.
        self.separation = float((colours.inside - colours.outside) @ self.posterior)
