"""The detector's foreground as a folder of pictures."""

import re
from pathlib import Path

import cv2
import numpy as np

from olnt_ros.errors import InputError
from olnt_ros.frames import Frame
from olnt_ros.io.outputs import Output, visible_files
from olnt_ros.pictures import decode_picture


class MaskWriter(Output):
    """Writes 000001.png and on, in place of the masks of an earlier run."""

    def __init__(self, path: Path, *, live: bool = False) -> None:
        files = sorted(visible_files(path))
        others = [file for file in files if not re.fullmatch(r"\d{6,}\.png", file.name)]
        # A recording's frames are often named alike. Its first may be black, so look at several.
        sample = files[:: len(files) // 4 + 1]
        if other := next(iter(others or filter(_is_photo, sample)), None):
            raise InputError(f"{path} holds {other.name}, which is no mask: give a new folder")
        super().__init__(path, folder=True, live=live)
        self._draft.mkdir()

    def write(self, number: int, mask: Frame) -> None:
        (self._draft / f"{number:06}.png").write_bytes(cv2.imencode(".png", mask)[1].tobytes())


def _is_photo(file: Path) -> bool:
    try:
        picture = decode_picture(file.read_bytes())
    except InputError:
        return False
    return picture.ndim > 2 or not np.isin(picture, (0, 255)).all()
