"""An MCAP file whose recording was cut off, shown to rosbags as a whole one without an index."""

import io
import struct
from pathlib import Path
from typing import Any

_MAGIC = b"\x89MCAP0\r\n"
_RECORD = struct.Struct("<BQ")  # the kind, and the length of what follows
_DATA_KINDS = {0x01, 0x03, 0x04, 0x05, 0x06, 0x07, 0x09, 0x0C}  # all that precede the summary
_ENDING = _RECORD.pack(0x02, 20) + bytes(20) + _MAGIC  # a footer that points to no summary


def is_cut_off(path: Path) -> bool:
    with path.open("rb") as file:
        begun = file.read(len(_MAGIC)) == _MAGIC
        file.seek(max(path.stat().st_size - len(_MAGIC), 0))
        return begun and file.read() != _MAGIC


class CutOffMcap:
    """As much of a path as rosbags uses. The file itself is neither changed nor copied."""

    suffix = ".mcap"

    def __init__(self, path: Path) -> None:
        self._path = path

    def exists(self) -> bool:
        return True

    def is_dir(self) -> bool:
        return False

    def open(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(_Ended(self._path, _whole_length(self._path)))


def _whole_length(path: Path) -> int:
    """Where the last whole record ends. After a power cut, zeros may follow it."""
    size, end = path.stat().st_size, len(_MAGIC)
    with path.open("rb") as file:
        while end + _RECORD.size <= size:
            file.seek(end)
            kind, length = _RECORD.unpack(file.read(_RECORD.size))
            if kind not in _DATA_KINDS or end + _RECORD.size + length > size:
                break
            end += _RECORD.size + length
    return end


class _Ended(io.RawIOBase):
    """The first `length` bytes of a file, and then the ending."""

    def __init__(self, path: Path, length: int) -> None:
        self._file, self._length = io.FileIO(path), length

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            return self._file.seek(self._length + len(_ENDING) + offset)
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        left = self._length - self._file.tell()
        if left > 0:
            return self._file.readinto(memoryview(buffer)[:left])
        rest = _ENDING[-left:][: len(buffer)]
        buffer[: len(rest)] = rest
        self._file.seek(len(rest), io.SEEK_CUR)
        return len(rest)

    def close(self) -> None:
        self._file.close()
        super().close()
