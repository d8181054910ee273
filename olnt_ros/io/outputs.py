"""Outputs that never harm an input or an earlier result."""

import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from olnt_ros.errors import InputError

Writer = TypeVar("Writer", bound="Output")

_log = logging.getLogger(__name__)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that would replace an input, a part of one, or another output."""
    sources = [path for path in inputs if path]
    folders = {folder.resolve() for folder in {path.parent for path in sources}}
    sources += [above for folder in folders for above in (folder, *folder.parents)]
    taken: list[Path] = []
    for output in filter(None, outputs):
        if _is_stream(output):
            continue
        with suppress(FileNotFoundError, NotADirectoryError):
            output.stat()  # names a loop of links as the cause, which `resolve` does not
        target = output.resolve()
        # An output that is a folder replaces the files in it.
        replaced = {_identity(file) for file in (target, *visible_files(target))} - {None}
        if replaced and not replaced.isdisjoint(map(_identity, sources)):
            raise InputError(f"writing {output} would overwrite an input: choose another name")
        if any(target.is_relative_to(other) or other.is_relative_to(target) for other in taken):
            raise InputError(f"{output} is, or overlaps, another output: choose another name")
        taken.append(target)


@contextmanager
def staged(path: Path, *, folder: bool = False, live: bool = False) -> Iterator[Path]:
    """A place to write, which becomes `path` once the work has succeeded.

    What an interrupted run wrote is kept too, under another name if `path` is taken.
    What a `live` camera showed cannot be had again, so that goes straight to `path`, and an earlier
    result moves aside.
    """
    if _is_stream(path) and not folder:
        yield path
        return
    target = path.resolve()
    if target.exists() and target.is_dir() != folder:
        found, wanted = ("file", "folder") if folder else ("folder", "file")
        raise InputError(f"{path} is a {found}: give the name of a {wanted} to write")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if live:
            _move_aside(target)
        stage = TemporaryDirectory(
            prefix=".olnt-", dir=target if target.is_dir() else target.parent
        )
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another place") from None
    if live:
        stage.cleanup()  # it has shown that the folder can be written to
        yield target
        return
    with stage:
        draft = Path(stage.name, target.name)
        try:
            yield draft
        except KeyboardInterrupt:
            if draft.exists():
                kept = shutil.move(draft, _free_name(target, "partial"))
                _log.warning("the unfinished result is in %s", kept)
            raise
        if target.is_dir():  # it may be a mount point, so only its files can be replaced
            for old in visible_files(target):
                old.unlink()
            for new in draft.iterdir():
                new.replace(target / new.name)
        elif draft.exists():
            draft.replace(target)


def visible_files(folder: Path) -> list[Path]:
    """What a folder holds, if it is one, but for hidden files."""
    return [f for f in folder.iterdir() if not f.name.startswith(".")] if folder.is_dir() else []


class Output:
    """A writer of one staged file or folder. Use it in a `with` block, or call `close`."""

    def __init__(self, path: str | Path, *, folder: bool = False, live: bool = False) -> None:
        self.path = Path(path)
        self._stack = ExitStack()
        self._draft = self._stack.enter_context(staged(self.path, folder=folder, live=live))

    def __enter__(self: Writer) -> Writer:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def close(self) -> None:
        self._stack.close()


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under every name of a file, whatever links lead to it."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, which must be written to and never replaced."""
    return path.is_char_device() or path.is_fifo() or path == Path("/dev/stdout")


def _move_aside(path: Path) -> None:
    if path.exists():
        _log.warning("the earlier result is now %s", path.rename(_free_name(path, "earlier")))


def _free_name(path: Path, mark: str) -> Path:
    others = (path.with_name(f"{path.stem}.{mark}{n or ''}{path.suffix}") for n in count())
    return next(other for other in others if not other.exists()) if path.exists() else path
