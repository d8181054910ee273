"""The files of a recording: which they are, how each opens, and what repairs it.

rosbags's reader of whole folders is not used. It needs the metadata.yaml that a recorder writes
last, and yields nothing for a topic whose QoS there differs from the storage's, as it often does in
bags that rosbag2 has converted or reindexed.
"""

import logging
import re
import shlex
import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from rosbags import rosbag1, rosbag2

from olnt_ros.errors import InputError
from olnt_ros.io.bags.sqlite import CutOffDatabase, journal, misread_as_uri
from olnt_ros.io.bags.storage import Storage, WholeFile
from olnt_ros.io.outputs import visible_files

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ZSTD_START = b"\x28\xb5\x2f\xfd"  # CDR starts with a zero
_PART = re.compile(r"(.*?)(?:_(\d+))?(\.bag|\.bag\.active|\.mcap|\.db3)(\.zstd)?", re.DOTALL)
_REPAIRS = {
    ".bag": "rosbag reindex {}",
    ".active": "rosbag reindex {}",
    ".mcap": "mcap recover {} -o recovered.mcap",
    ".db3": "sqlite3 {} '.clone recovered.db3'",  # .recover fails in Debian 12's build
}

_log = logging.getLogger(__name__)


def recording_parts(path: Path) -> list[Path]:
    """The storage files, in order, of the recording that this folder or file belongs to."""
    folder = path if path.is_dir() else path.parent
    whole = path in (folder, folder / "metadata.yaml")
    listed = _listed(folder)
    if listed and (whole or path in listed):
        return listed
    if not whole:
        return [path]
    # `rosbag reindex` leaves the original beside its result.
    files = [f for f in visible_files(folder) if not f.name.endswith(".orig.bag")]
    found = [match for file in sorted(files) if (match := _PART.fullmatch(file.name))]
    if not found:
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file: give a bag's folder")
    if len({match[1] for match in found}) > 1:
        names = ", ".join(match[0] for match in found[:10])
        raise InputError(f"{folder} holds several recordings: give one of {names}")
    parts: dict[int, Path] = {}
    for match in found:  # a part that was still being compressed is there twice, the whole first
        parts.setdefault(int(match[2] or -1), folder / match[0])
    return [parts[number] for number in sorted(parts)]


def open_part(part: Path, stack: ExitStack) -> Storage:
    """The stack will close it."""
    part.stat()  # for the system's own words, if it is missing
    if part.suffix in (".bag", ".active"):
        return WholeFile(stack.enter_context(rosbag1.Reader(part)))
    file = part
    if part.suffix == ".zstd":
        file = Path(stack.enter_context(TemporaryDirectory()), "bag" + Path(part.stem).suffix)
        with zstd.open(part) as packed, file.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    elif misread_as_uri(part):
        file = Path(stack.enter_context(TemporaryDirectory()), "bag" + part.suffix)
        file.symlink_to(part.resolve())
    if not (journal(part).is_file() and journal(part).stat().st_size):
        try:
            return WholeFile(stack.enter_context(rosbag2.Reader(file)))
        except rosbag2.ReaderError:
            if file.suffix not in (".db3", ".mcap"):
                raise
    if file.suffix == ".db3":
        return _salvaged(part, stack.enter_context(closing(CutOffDatabase(file))))
    from olnt_ros.io.bags.mcap import McapFile

    mcap = McapFile(file)
    return _salvaged(part, mcap) if mcap.cut_off else mcap


def _salvaged(part: Path, storage: Storage) -> Storage:
    if not (count := sum(topic.length for topic in storage.topics)):
        raise EOFError("no message is whole")
    _log.warning("%s was cut off: reading the %d messages before that", part, count)
    return storage


def unpacked(data: bytes) -> bytes:
    """A ROS 2 message, which the recorder may have compressed on its own."""
    return zstd.decompress(data) if data.startswith(_ZSTD_START) else data


def damaged(part: Path, error: Exception) -> InputError:
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"cannot read {part}: {error.strerror}")
    reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
    problem = f"{part} is damaged, or its recording was cut off ({reason})"
    if part.suffix not in _REPAIRS:
        return InputError(f"{problem}: copy it again")
    command = _REPAIRS[part.suffix].format(shlex.quote(str(part)))
    return InputError(f"{problem}: repair it with `{command}`")


def _listed(folder: Path) -> list[Path]:
    """The files that metadata.yaml names, if it is there and whole."""
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [folder / Path(name).name for name in names]
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
        return []
