"""Keeps JSON by key between runs, in one SQLite file. Whatever goes wrong with that file only costs time."""

import json
import os
import sqlite3
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from threading import RLock
from typing import Any
from zlib import crc32

from karplint.system import bundled
from karplint.system.paths import is_within

MAX_BYTES = 256 * 1024 * 1024
FILE_NAME = "cache.sqlite"
_UNSAVED_BYTES = 16 * 1024 * 1024
_KEYS_IN_A_QUERY = 900
_SECONDS_TO_WAIT = 2
# A file of any other format is removed, as it may hold rendered objects as plain text.
_FORMAT = 2
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INTEGER, day INTEGER)"


def usual_folder() -> str:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("KARPLINT_CACHE_DIR") or (os.path.join(home, "karplint") if os.path.isabs(home) else "")


def digest_of(*parts: Any) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:40]


@cache
def build_id() -> str:
    """A digest of karplint's code, rules and data, which change between releases too."""
    build = sha256()
    for top in dict.fromkeys((bundled.PACKAGE, bundled.RULES, bundled.SCHEMAS)):
        for path in sorted(f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names):
            if "__pycache__" not in path:
                with open(path, "rb", buffering=0) as file:
                    build.update(file.read())
    return build.hexdigest()[:16]


class Cache:
    """Without a folder, it lasts as long as the session."""

    def __init__(self, folder: str = "") -> None:
        self.folder = folder and os.path.realpath(folder)
        self._values: dict[str, Any] = {}
        self._unsaved: dict[str, bytes] = {}
        self._unsaved_bytes = 0
        self._used_again: list[str] = []
        self._connection: sqlite3.Connection | None = None
        self._lock, self._today = RLock(), int(time.time()) // 86400

    def keep_out_of(self, repository: str) -> None:
        """A cache inside the repository could be written by whoever sends a pull request."""
        if self.folder and is_within(self.folder, os.path.realpath(repository)):
            self.folder = ""

    def get(self, key: str) -> Any:
        """None if it is not there. The value is shared, and must not be changed."""
        return self.get_all([key]).get(key)

    def get_all(self, keys: Collection[str]) -> dict[str, Any]:
        missing = [build_id() + key for key in keys if key not in self._values] if self.folder else []
        for start in range(0, len(missing), _KEYS_IN_A_QUERY):
            self._load(missing[start : start + _KEYS_IN_A_QUERY])
        return {key: self._values[key] for key in keys if key in self._values}

    def put(self, key: str, value: Any) -> None:
        with self._lock:
            self._values[key] = value
            if self.folder and len(encoded := json.dumps(value, separators=(",", ":")).encode()) < MAX_BYTES // 4:
                self._unsaved[build_id() + key] = encoded
                self._unsaved_bytes += len(encoded)
            if self._unsaved_bytes > _UNSAVED_BYTES:
                self._save()

    def close(self) -> None:
        if self._unsaved or self._used_again:
            self._save()
        self._disconnect()

    def _load(self, keys: list[str]) -> None:
        query = f"SELECT key, value, checksum, day FROM entries WHERE key IN ({','.join('?' * len(keys))})"
        with self._surviving():
            rows = self._connected().execute(query, keys).fetchall()
            rows = [row for row in rows if type(row[1]) is bytes and crc32(row[0].encode() + row[1]) == row[2]]
            values = json.loads(b"[%b]" % b",".join(row[1] for row in rows))
            self._values.update(zip((row[0].removeprefix(build_id()) for row in rows), values, strict=True))
            self._used_again += [row[0] for row in rows if row[3] != self._today]

    def _save(self) -> None:
        rows = [(key, value, crc32(key.encode() + value), self._today) for key, value in self._unsaved.items()]
        used = [(self._today, key) for key in self._used_again]
        self._unsaved, self._unsaved_bytes, self._used_again = {}, 0, []
        with self._surviving(), self._connected() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            database.executemany("UPDATE entries SET day = ? WHERE key = ?", used)
            _drop_the_oldest(database)

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            path = os.path.join(self.folder, FILE_NAME)
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            # Whoever can write the cache decides what is found.
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode) or (hasattr(os, "geteuid") and status.st_uid != os.geteuid()):
                raise PermissionError(path)
            self._connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, check_same_thread=False)
            # Each row has a checksum, and a damaged file is begun anew, so nothing needs to wait for the disk.
            self._connection.execute("PRAGMA synchronous = OFF")
            query = "SELECT (SELECT count(*) FROM sqlite_master), user_version FROM pragma_user_version"
            tables, its_format = self._connection.execute(query).fetchone()
            if not tables:
                self._connection.executescript(f"PRAGMA auto_vacuum = FULL; PRAGMA user_version = {_FORMAT}; {_TABLE}")
            elif its_format != _FORMAT:
                raise ValueError("the file has another format")
        return self._connection

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """A damaged file is removed, so that a new one is begun. One that is locked or out of reach is let be."""
        with self._lock:
            try:
                yield
            except (OSError, ValueError, sqlite3.Error) as error:
                self._disconnect()
                is_damaged = not isinstance(error, OSError) and "locked" not in str(error)
                folder, self.folder = self.folder, ""
                with suppress(OSError):
                    if is_damaged and folder:
                        os.unlink(os.path.join(folder, FILE_NAME))
                        self.folder = folder

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _drop_the_oldest(database: sqlite3.Connection) -> None:
    pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    size = f"SELECT (page_count - freelist_count) * page_size FROM {pages}"
    oldest = "SELECT rowid FROM entries ORDER BY day, rowid LIMIT (SELECT count(*) / 4 + 1 FROM entries)"
    while database.execute(size).fetchone()[0] > MAX_BYTES:
        if not database.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
            raise ValueError("the file holds something else")
