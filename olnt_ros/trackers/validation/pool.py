"""A pool of appearance models, and the policy that decides which of them may learn a view.

After Shinora, Agilandeeswari and Muralibabu (2015), section 3.5. Forward validation checks a view
against the model and then learns it. Backward validation learns it first, in a copy, and lets later
frames say whether the copy or the original was right.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Generic, TypeVar

from olnt_ros.clock import blend_rate

Model = TypeVar("Model")
Distances = Sequence[float]  # d1, d2, ... of one view from one model; d1 ranks the models

POOL_SIZE = 4  # M
TRIAL_TIME = 0.5  # seconds before a copy is judged, and so the least between two copies
MEMORY = 1.0  # seconds over which the usual distances are averaged
JUMP_MEMORY = 4.0  # the same during a jump, so that only a lasting change becomes usual


class Policy(Enum):
    FORWARD = "forward"  # one model, which learns only views below the thresholds
    BACKWARD = "backward"  # every view is learned, on trial
    ADAPTIVE = "adaptive"  # forward below the thresholds, backward above them


class ModelPool(Generic[Model]):
    """Each threshold (Tr1, Tr2, ...) is `ratio` times the usual distance, plus its margin."""

    def __init__(
        self,
        first: Model,
        copy: Callable[[Model], Model],
        margins: Distances,
        *,
        ratio: float = 1.5,
        policy: Policy = Policy.ADAPTIVE,
    ) -> None:
        self.models = [first]
        self.best = first  # the likeliest at the last validation
        self.trial: Model | None = None  # the copy that learns doubtful views, while there is one
        self.usual: list[float] = []
        self._copy, self._margins, self._ratio, self._policy = copy, margins, ratio, policy
        self._trial_age = 0.0
        self._views = 0

    def jumped(self, distances: Distances) -> bool:
        """Whether d1 ≥ Tr1 or d2 ≥ Tr2."""
        return any(
            distance >= self._ratio * usual + margin
            for distance, usual, margin in zip(distances, self.usual, self._margins)
        )

    def validate(self, distances: Sequence[Distances], dt: float) -> Model | None:
        """The model that is to learn a view, if any, given the view's distances from `models`."""
        ranked = sorted(zip(distances, self.models), key=lambda pair: pair[0][0])
        nearest, self.best = ranked[0]
        jumped = self.jumped(nearest)
        self._remember(nearest, blend_rate(dt, JUMP_MEMORY if jumped else MEMORY))
        if self._policy is Policy.FORWARD:
            return None if jumped else self.best

        doubtful = jumped or self._policy is Policy.BACKWARD
        self._trial_age += dt
        if self.trial is not None and self._trial_age >= TRIAL_TIME and not jumped:
            if self.trial is not self.best:
                self._remove(self.trial)
            self.trial = None
        if not doubtful:
            return self.best
        if self.trial is None:
            if len(self.models) == POOL_SIZE:
                self._remove(ranked[-1][1])
            self.trial, self._trial_age = self._copy(self.best), 0.0
            self.models.append(self.trial)
        return self.trial

    def fall_back(self, models: Sequence[Model], best: Model) -> None:
        """Go on with these earlier models alone: what was learned since was not the object."""
        self.models, self.best, self.trial = list(models), best, None

    def _remember(self, distances: Distances, rate: float) -> None:
        self._views += 1
        rate = max(rate, 1 / self._views)
        usual = self.usual or distances
        self.usual = [old + rate * (new - old) for old, new in zip(usual, distances)]

    def _remove(self, model: Model) -> None:
        self.models = [other for other in self.models if other is not model]
