"""One frame's detections, as association and the later steps take them."""

from dataclasses import dataclass, field

from olnt_ros.boxes import Box
from olnt_ros.frames import Floats
from olnt_ros.scene.history import Moment
from olnt_ros.scene.tables import Indices, Rows


@dataclass(frozen=True)
class Report:
    moment: Moment
    rows: Rows
    labels: Indices  # of the objects, numbered as in the rows
    reliability: float  # how much a miss by this source says, against a typical detector's
    _signatures: dict[int, Floats] = field(default_factory=dict)

    @property
    def given(self) -> bool:
        """False if no detector looked at the frame, which is not the same as seeing nothing."""
        return self.moment.detections is not None

    def box(self, index: int) -> Box:
        return Box(*self.rows[index]["box"].tolist())

    def vote(self, index: int) -> tuple[str, float]:
        """A detection's class and score. Blobs have neither."""
        if self.moment.blobs or not self.moment.detections:
            return "", 0.0
        _, score, label = self.moment.detections[index]
        return label, score

    def signature(self, index: int) -> Floats:
        """Made only for the detections that need one."""
        if index not in self._signatures:
            self._signatures[index] = self.moment.signature(self.box(index))
        return self._signatures[index]
