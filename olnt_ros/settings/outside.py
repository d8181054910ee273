"""Settings that say how to read another detector's messages."""

import re
from dataclasses import dataclass

from olnt_ros.errors import InputError
from olnt_ros.settings.definition import Settings, setting

# The classes of the data sets that most networks are trained on, in the networks' order.
_CLASS_LISTS = {
    "coco": """person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light,
        fire hydrant, stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant,
        bear, zebra, giraffe, backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard,
        sports ball, kite, baseball bat, baseball glove, skateboard, surfboard, tennis racket,
        bottle, wine glass, cup, fork, knife, spoon, bowl, banana, apple, sandwich, orange,
        broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, potted plant, bed,
        dining table, toilet, tv, laptop, mouse, remote, keyboard, cell phone, microwave, oven,
        toaster, sink, refrigerator, book, clock, vase, scissors, teddy bear, hair drier,
        toothbrush""",
    "voc": """background, aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow,
        diningtable, dog, horse, motorbike, person, pottedplant, sheep, sofa, train, tvmonitor""",
}


@dataclass(frozen=True)
class OutsideDetectorSettings(Settings):
    detections_size: str = setting(
        "",
        "The size of the picture that the detector's boxes are in, such as '640x640'. "
        "Empty means the image's own.",
    )
    detections_fit: str = setting(
        "letterbox",
        "How the image was made that size: padded on both sides, padded at the right or bottom, "
        "stretched, or cropped about its centre.",
        choices=("letterbox", "corner", "stretch", "crop"),
    )
    class_names: str = setting(
        "", "Names for the classes 0, 1, 2 and so on, separated by commas; or 'coco' or 'voc'."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_size(self.detections_size)


def parse_size(text: str) -> tuple[int, int] | None:
    if not text.strip():
        return None
    found = re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX×*, ]\s*([1-9]\d{0,4})\s*", text)
    if not found:
        raise InputError(f"detections_size is {text!r}: give width and height, such as '640x640'")
    return int(found[1]), int(found[2])


def parse_class_names(text: str) -> dict[str, str]:
    """Each name by its number, as detectors write that. An empty name leaves the number."""
    names = _CLASS_LISTS.get(text.strip().lower(), text).strip().strip("[]")
    stripped = (name.strip().strip("'\"") for name in re.split(r",\s*|\n", names))
    return {str(number): name for number, name in enumerate(stripped) if name}
