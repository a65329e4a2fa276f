"""Indexes that released versions made, with their footage and the answers that those gave.

Each holds own ids, metadata, a master, subtitles, a copy, imported features, a file that is no
video, a failed file, and an offline one, whose folder `drive` lies beside it as `unplugged`. That
of format 0002 also has text read from the picture, collections, a token and a waiting job.
"""

import json
import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

FORMATS = ("0001", "0002")  # of vindex 0.1.0 and 0.2.0
FOLDER = Path(__file__).with_name("format_0001")
_PUT_MODEL = {
    "0001": "UPDATE settings SET value = ? WHERE name = '{}'",
    "0002": "UPDATE spaces SET {} = ?",
}


def unpack(top, version="0001"):
    """Into `top`, as `index` and `footage`, as if it had been made there. Returns the answers."""
    folder = FOLDER.with_name(f"format_{version}")
    with tarfile.open(folder / "library.tar.xz") as archive:
        archive.extractall(top, filter="data")
    for job in top.glob("index/jobs/*.json"):
        job.write_text(job.read_text().replace("TOP", top.as_posix()))
    with closing(sqlite3.connect(top / "index/index.sqlite")) as index, index:
        for name in ("grounder", "reference"):
            weights = (folder / f"{name}.safetensors").read_bytes()
            index.execute(_PUT_MODEL[version].format(name), [weights])
        for table, column in _columns(index, "path", "path_key", "anchor"):
            moved = f"CAST(replace({column}, 'TOP', ?) AS BLOB)"
            index.execute(f"UPDATE {table} SET {column} = {moved}", [str(top)])
        # No archive can restore a file's change time or its inode.
        for table, column in _columns(index, "stamp", "inode"):
            for path in (top / "footage", *(top / "footage").rglob("*")):
                status = path.stat()
                value = {
                    "stamp": f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
                    "inode": f"{status.st_dev} {status.st_ino}",
                }[column]
                statement = f"UPDATE {table} SET {column} = ? WHERE path = ?"
                index.execute(statement, [value, os.fsencode(path)])
    return json.loads((folder / "answers.json").read_text().replace("TOP", top.as_posix()))


def _columns(index, *names):
    """Each (table, column) that has one of these names."""
    every = index.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table'"
    )
    return [(table, column) for table, column in every if column in names]
