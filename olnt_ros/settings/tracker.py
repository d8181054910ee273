"""The settings of the many-object scene."""

from dataclasses import dataclass

from olnt_ros.settings.definition import Settings, setting


@dataclass(frozen=True)
class TrackerSettings(Settings):
    tracker: str = setting(
        "fused",
        "The tracker that each new object gets.",
        choices=("fused", "olnt", "validation"),
    )
    start_tracks: bool = setting(
        True, "Start tracks from detections. If false, detections only correct chosen tracks."
    )
    classes: str = setting(
        "", "Use only detections of these classes, separated by commas. Empty means all."
    )
    start_score: float = setting(
        0.5,
        "The least score with which a detection starts a track. Weaker ones only extend tracks.",
        limits=(0, 1),
    )
    forget_after: float = setting(
        5.0,
        "How long a lost object can get its id back. Chosen tracks are sought until dropped.",
        unit="s",
        limits=(0, 600),
    )
    max_objects: int = setting(
        256, "The most objects followed at once. Further ones are refused.", limits=(1, 1000)
    )
    threads: int = setting(1, "The most threads that OpenCV and numba may use.", limits=(1, 64))
    seed: int = setting(0, "Seeds the trackers' random choices.", limits=(0, 2**31 - 1))

    @property
    def wanted_classes(self) -> frozenset[str]:
        return frozenset(filter(None, map(str.strip, self.classes.split(","))))
