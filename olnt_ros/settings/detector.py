"""Settings of the motion detector."""

import math
from dataclasses import dataclass

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings, setting

Polygon = list[tuple[float, float]]


@dataclass(frozen=True)
class DetectorSettings(Settings):
    sensitivity: float = setting(
        1.0, "Higher finds fainter objects, and more that is not an object.", limits=(0.25, 4.0)
    )
    min_size: float = setting(
        0.003,
        "The smallest object to report, as the side of a square of its area.",
        unit="share of the image's diagonal",
        limits=(0.0, 0.5),
    )
    working_size: int = setting(
        512,
        "Frames are halved until they are no larger than this; raise it for tiny objects.",
        unit="pixels on the side of a square of the same area",
        limits=(64, 4096),
    )
    remove_shadows: bool = setting(True, "Leave cast shadows out of masks and boxes.")
    absorb_after: float = setting(
        300.0,
        "An object that came and stopped becomes background after this time.",
        unit="seconds",
        limits=(1.0, 86400.0),
    )
    reference_image: str = setting(
        "", "Path of a picture of the empty scene to start from; empty to learn it from the stream."
    )
    ignore_image: str = setting(
        "", "Path of a picture that is white where nothing is to be detected, black elsewhere."
    )
    ignore_polygons: str = setting(
        "",
        "Where nothing is to be detected: 'x,y x,y x,y; ...', from 0,0 (top left) to 1,1.",
    )
    threads: int = setting(1, "The most threads that OpenCV may use.", limits=(1, 256))

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_polygons(self.ignore_polygons)


def parse_polygons(text: str) -> list[Polygon]:
    return [_polygon(part.strip()) for part in text.split(";") if part.strip()]


def _polygon(text: str) -> Polygon:
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = [math.nan]
    if len(numbers) < 6 or len(numbers) % 2 or not all(0 <= value <= 1 for value in numbers):
        raise InputError(
            f"ignore_polygons has {text!r}: give three or more corners as shares of the image's "
            "width and height, such as '0,0 0.5,0 0.5,0.25', with ';' between polygons"
        )
    return list(zip(numbers[::2], numbers[1::2]))
