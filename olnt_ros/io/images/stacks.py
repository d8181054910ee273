"""TIFF files with a page for each frame, as microscopes write them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from olnt_ros.errors import InputError
from olnt_ros.frames import check_image_size

_DESCRIPTION = 270  # the tag in which ImageJ says what the pages are
_EXPORT = "in ImageJ, save one channel and one slice as an image sequence, and give that folder"


def is_tiff(file: Path) -> bool:
    return file.suffix.lower() in (".tif", ".tiff")


def count_pages(file: Path) -> int:
    """1 for any other picture. A stack that was cut off counts its first damaged page too."""
    if not is_tiff(file):
        return 1
    count, description = 1, ""
    try:
        with Image.open(file, formats=["TIFF"]) as stack:
            description = str(stack.getexif().get(_DESCRIPTION, ""))
            while True:
                stack.seek(count)
                count += 1
    except EOFError:
        _check_imagej(file, description, count)
        return count
    except Exception:  # damage surfaces as any error; reading the page will report it
        return count + (count > 1)


def _check_imagej(file: Path, description: str, pages: int) -> None:
    said = {name: int(n) for name, n in re.findall(r"^(\w+)=(\d+)$", description, re.MULTILINE)}
    if said.get("images", 0) > pages:  # as ImageJ writes a stack of over 4 GB
        raise InputError(f"{file} has {said['images']} images in {pages} TIFF pages: {_EXPORT}")
    if said.get("channels", 1) > 1 or min(said.get("slices", 1), said.get("frames", 1)) > 1:
        raise InputError(f"{file} has several channels or slices for each time: {_EXPORT}")


def read_pages(file: Path, pages: Iterable[int]) -> Iterator[NDArray[Any] | str]:
    """Grey or BGR pixels for each of these pages, counted from 0, or what is wrong with it."""
    with Image.open(file, formats=["TIFF"]) as stack:
        for page in pages:
            try:
                stack.seek(page)
                check_image_size(*stack.size)
                yield _pixels(stack)
            except InputError as error:
                yield str(error)
            except Exception:
                yield "it is cut off or damaged"


def _pixels(page: Image.Image) -> NDArray[Any]:
    if page.mode[0] in "IF" or page.mode == "L":  # grey, at its own depth
        pixels = np.asarray(page)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    colour = page if page.mode == "RGB" else page.convert("RGB")
    return np.frombuffer(colour.tobytes("raw", "BGR"), np.uint8).reshape(page.height, page.width, 3)
