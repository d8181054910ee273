"""Folders of numbered images, and TIFF stacks."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from olnt_ros.errors import InputError
from olnt_ros.io.ahead import ahead
from olnt_ros.io.images.messages import ImageDecoder
from olnt_ros.io.images.stacks import count_pages, read_pages
from olnt_ros.io.outputs import visible_files
from olnt_ros.io.records import DEFAULT_FPS, Record, Source, nominal_stamp, numbered
from olnt_ros.pictures import decode_picture

_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".webp"}
INNER_FOLDERS = ("img1", "img", "color")  # where MOTChallenge, OTB and VOT keep their frames

_log = logging.getLogger(__name__)


class ImageSource(Source):
    """A folder's images, or one TIFF file. Each page of a TIFF is a frame."""

    def __init__(self, path: Path, fps: float | None = None) -> None:
        folders = (path, *(path / name for name in INNER_FOLDERS))
        images = next(filter(None, map(images_in, folders)), None) if path.is_dir() else [path]
        if not images:
            raise InputError(
                f"{path} holds no bag and no images in JPEG, PNG, TIFF, BMP, PNM or WebP: "
                "give the folder that has such files"
            )
        self.path, self.files = path, _in_order(_main_series(images))
        self._stacks = {file: pages for file in self.files if (pages := count_pages(file)) > 1}
        self.fps = fps or DEFAULT_FPS
        self.length = sum(self._stacks.get(file, 1) for file in self.files)

    def _read(self, only: Sequence[int]) -> Iterator[Record | str]:
        decoder = ImageDecoder()
        for number, name, pixels in self._pictures(only):
            try:
                frame = pixels if isinstance(pixels, str) else decoder.eight_bit(pixels)
            except InputError as error:
                frame = str(error)
            if isinstance(frame, str):
                yield f"{name}: {frame}"
            else:
                yield Record.at(frame, number, nominal_stamp(number, self.fps))

    def _pictures(self, only: Sequence[int]) -> Iterator[tuple[int, str, NDArray[Any] | str]]:
        pages = ((file, page) for file in self.files for page in range(self._stacks.get(file, 1)))
        runs = groupby(numbered(pages, only), lambda i: i[1][0] in self._stacks and i[1][0])
        for stack, run in runs:
            if stack:
                wanted = {page: number for number, (_, page) in run}
                for page, pixels in zip(wanted, read_pages(stack, wanted)):
                    yield wanted[page], f"page {page + 1} of {stack.name}", pixels
            else:
                for (number, (file, _)), picture in ahead(lambda item: _picture(item[1][0]), run):
                    yield number, file.name, picture.result()


def images_in(folder: Path) -> list[Path]:
    return [file for file in visible_files(folder) if file.suffix.lower() in _SUFFIXES]


def _picture(file: Path) -> NDArray[Any] | str:
    try:
        return decode_picture(file.read_bytes(), upright=True)
    except (InputError, OSError) as error:
        return str(error)


def _main_series(images: list[Path]) -> list[Path]:
    """The images that are named alike but for their numbers, without thumbnails and copies."""
    series = defaultdict(list)
    for image in sorted(images):
        series[re.sub(r"\d+", "#", image.stem.lower())].append(image)
    main, *others = sorted(series.values(), key=len, reverse=True)
    if len(main) == 1 or not others:
        return images
    if 2 * len(others[0]) > len(main):
        raise InputError(
            f"{main[0].parent} holds two series, like {main[0].name} and {others[0][0].name}: "
            "give each its own folder"
        )
    _log.warning(
        "left out %d images that are not named like %s, such as %s",
        len(images) - len(main),
        main[0].name,
        others[0][0].name,
    )
    return main


def _in_order(images: list[Path]) -> list[Path]:
    ranked = sorted((_rank(image.stem), image) for image in images)
    for (rank, image), (next_rank, next_image) in pairwise(ranked):
        if rank == next_rank:
            raise InputError(
                f"{image} and {next_image.name} are the same frame: move one out of the folder"
            )
    return [image for _, image in ranked]


def _rank(stem: str) -> list[str | Decimal]:
    """Sorts 2 before 10, and a name that is a time in seconds by its value."""
    number = r"(\d+\.\d+)" if re.fullmatch(r"\d+\.\d+", stem) else r"(\d+)"
    parts = re.split(number, stem.lower())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]
