"""An index that vindex 0.1.0 made, with its footage and the answers that 0.1.0 gave.

It holds own ids, metadata, a master, subtitles, a copy, imported features, a file that is no video,
a failed file, and an offline one, whose folder `drive` lies beside it as `unplugged`.
"""

import json
import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

FOLDER = Path(__file__).with_name("format_0001")


def unpack(top):
    """Into `top`, as `index` and `footage`, as if it had been made there. Returns the answers."""
    with tarfile.open(FOLDER / "library.tar.xz") as archive:
        archive.extractall(top, filter="data")
    with closing(sqlite3.connect(top / "index/index.sqlite")) as index, index:
        for name in ("grounder", "reference"):
            blob = (FOLDER / f"{name}.safetensors").read_bytes()
            index.execute("UPDATE settings SET value = ? WHERE name = ?", [blob, name])
        for table, column in (("assets", "path"), ("assets", "anchor"), ("ignored", "path")):
            moved = f"CAST(? || substr({column}, 4) AS BLOB)"
            index.execute(f"UPDATE {table} SET {column} = {moved}", [str(top)])
        for path in (top / "footage").rglob("*.*"):  # No one can restore a file's change time.
            status = path.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            for table in ("assets", "ignored"):
                index.execute(
                    f"UPDATE {table} SET stamp = ? WHERE path = ?", [stamp, os.fsencode(path)]
                )
    return json.loads((FOLDER / "answers.json").read_text().replace("TOP", top.as_posix()))
