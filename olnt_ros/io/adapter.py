"""Puts another detector's boxes into the image's pixels, and notices settings that do not fit."""

from collections.abc import Sequence

from olnt_ros.boxes import MIN_SIDE, Box, Detection
from olnt_ros.settings.nodes import TrackerNodeSettings
from olnt_ros.settings.outside import parse_class_names, parse_size

_EVIDENCE = 20  # detections before a doubt is voiced
_USUAL_INPUT = 640  # pixels; most networks take a square of this side or less
_OVERHANG = 0.1  # of the image's side, by which a detector's box may pass the border
_MOST_LISTED = 10


class DetectorAdapter:
    def __init__(self, settings: TrackerNodeSettings) -> None:
        self._size, self._fit = parse_size(settings.detections_size), settings.detections_fit
        self._names, self._wanted = parse_class_names(settings.class_names), settings.wanted_classes
        self._image_size = (0, 0)
        self._labels: set[str] = set()
        self._count = self._outside = 0
        self._matched = False
        self._largest = self._farthest = 0.0

    def adapt(self, detections: Sequence[Detection], size: tuple[int, int]) -> list[Detection]:
        """`size` is the image's."""
        adapted = [
            Detection(self.in_image(box, size), score, self._names.get(label, label))
            for box, score, label in detections
        ]
        self._image_size = width, height = size
        for (x, y, w, h), _, label in adapted:
            self._count += 1
            self._matched |= label in self._wanted
            if len(self._labels) < _MOST_LISTED:
                self._labels.add(label)
            # Motion has no class, and is always in the image's pixels.
            self._farthest = max(self._farthest, x + w, y + h, 0 if label else max(size))
            self._largest = max(self._largest, min(w, h))
            off_centre = max(abs((x + w / 2) / width - 0.5), abs((y + h / 2) / height - 0.5))
            overhang = max((x + w) / width, (y + h) / height) - 1
            self._outside += off_centre > 0.5 or overhang > _OVERHANG
        return adapted

    def in_image(self, box: Box, size: tuple[int, int]) -> Box:
        if self._size is None:
            return box
        across, down = size[0] / self._size[0], size[1] / self._size[1]
        if self._fit != "stretch":
            across = down = min(across, down) if self._fit == "crop" else max(across, down)
        box = box.rescaled(across, down)
        if self._fit == "corner":
            return box
        return box.shifted(
            (size[0] - across * self._size[0]) / 2, (size[1] - down * self._size[1]) / 2
        )

    def doubts(self) -> dict[str, str]:
        """What to tell the user, by its kind, given all detections so far."""
        if self._count < _EVIDENCE:
            return {}
        return {kind: text for kind, text in self._doubts().items() if text}

    def _doubts(self) -> dict[str, str]:
        image = "{}x{} image".format(*self._image_size)
        cure = "if they are in a network's pixels, set detections_size and detections_fit to match"
        pixels = classes = ""
        if self._largest < MIN_SIDE:
            pixels = (
                f"no detection is {MIN_SIDE:g} pixels across: boxes must be in pixels, not metres; "
                "for shares of the image, set detections_size to 1x1 and detections_fit to stretch"
            )
        elif self._outside > self._count / 4:
            pixels = f"{self._outside} of {self._count} detections reach beyond the {image}: {cure}"
        elif not self._size and self._farthest <= _USUAL_INPUT <= max(self._image_size) / 1.5:
            corner = f"{_USUAL_INPUT}x{_USUAL_INPUT}"
            pixels = f"all detections so far lie in the top-left {corner} of the {image}: {cure}"
        if self._wanted and not self._matched:
            came = ", ".join(map(repr, sorted(filter(None, self._labels))))
            numbered = all(label.isdecimal() for label in self._labels)
            cure = "set class_names" if numbered else "check the names"
            reason = f"only {came} came: {cure}" if came else "the detections have no classes"
            classes = f"classes wants {', '.join(sorted(self._wanted))}, but {reason}"
        return {"pixels": pixels, "classes": classes}
