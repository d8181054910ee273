"""SQLite bags that rosbags cannot open: it refuses one that was cut off, or misses its journal."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from olnt_ros.io.bags.storage import Topic


def misread_as_uri(path: Path) -> bool:
    """rosbags puts a database's path into a URI unquoted, and so would open another file."""
    return bool(re.search("[#?]|%[0-9a-fA-F]{2}", str(path)))


def journal(path: Path) -> Path:
    """Where a recorder with the `resilient` preset keeps its latest messages."""
    return Path(f"{path.resolve()}-wal")


class CutOffDatabase:
    """The messages that precede the first damage."""

    def __init__(self, path: Path) -> None:
        mode = "mode=ro" if journal(path).exists() else "immutable=1"
        uri = f"{path.resolve().as_uri()}?{mode}"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        # Without this, SQLite refuses a file that is shorter than its header says.
        self._database.execute("PRAGMA writable_schema = ON")
        self._known = self._database.execute("SELECT id, name, type FROM topics").fetchall()
        counts = Counter(topic for (topic,) in self._rows("SELECT topic_id FROM messages"))
        self.topics = [Topic(name, kind, counts[id_]) for id_, name, kind in self._known]

    def messages(self, topic: str) -> Iterator[tuple[int, bytes]]:
        ids = [id_ for id_, name, _ in self._known if name == topic]
        query = "SELECT timestamp, data FROM messages WHERE topic_id IN ({})"
        return self._rows(query.format(",".join("?" * len(ids))), *ids)

    def close(self) -> None:
        self._database.close()

    def _rows(self, query: str, *values: int) -> Iterator[Any]:
        with suppress(sqlite3.DatabaseError):
            yield from self._database.execute(query, values)
