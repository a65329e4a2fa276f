"""Makes the files beside it. Run it with vindex 0.1.0 on the path, and ffmpeg installed.

An index holds a copy of the grounder and the reference. They are taken out and kept as files, which
cost the repository nothing, since git has those very bytes from the release itself.
"""

import json
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

import vindex
from vindex.records import to_json

HERE = Path(__file__).parent
STILLS = next(Path(vindex.__file__).parent.rglob("cat.jpg")).parent
QUERIES = ("a cat", "a rocket on a launch pad", "a cup of coffee", "an astronaut", "galaxies")


def film(path, *stills):
    """Four seconds of each photograph."""
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = [word for name in stills for word in ("-i", STILLS / f"{name}.jpg")]
    each = "scale=256:144,setsar=1,loop=99:1,setpts=N/25/TB"
    graph = "".join(f"[{i}]{each}[v{i}];" for i in range(len(stills)))
    graph += "".join(f"[v{i}]" for i in range(len(stills))) + f"concat={len(stills)},fps=25"
    options = ["-filter_complex", graph, "-pix_fmt", "yuv420p", "-crf", "30"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *options, path], check=True)
    return path


def fill(library, top):
    root = top / "footage"
    cat = film(root / "cat.mp4", "cat", "bricks")
    (root / "cat.srt").write_text("1\n00:00:01,000 --> 00:00:02,500\nQuarterly results are in.\n")
    (root / "broken.mp4").write_bytes(b"not a video")
    (root / "notes.dat").write_bytes(b"not a video either")
    shutil.copy(film(root / "Caf\u00e9/coffee.mp4", "coffee"), root / "coffee copy.mp4")
    metadata = {"project": "spring", "tags": ["a", "b"], "stars": 4, "shot": "2024-05-31"}
    library.add(cat, asset_id="MAM-17", metadata=metadata)
    proxy = film(root / "proxy.mp4", "galaxies", "rocket")
    library.add(proxy, asset_id="MAM-18", master="/vault/A001.braw", timecode="10:00:00:00")
    film(top / "drive/astronaut.mp4", "astronaut")
    library.build([root, top / "drive"])
    library.update(top / "drive/astronaut.mp4", metadata={"project": "summer"})
    (top / "drive").rename(top / "unplugged")
    library.build([root, top / "drive"])
    with tempfile.TemporaryDirectory() as features:
        np.save(f"{features}/imported.npy", np.random.default_rng(0).normal(size=(3, 512)))
        library.import_features(features, fps=1)


def answers(library):
    assets = library.assets()
    return {
        "assets": assets,
        "events": {
            asset.asset_id: library.events(asset.asset_id) for asset in assets if asset.duration
        },
        "transcript": library.transcript("MAM-17"),
        "hits": {query: library.search(query) for query in QUERIES},
    }


def main():
    assert vindex.__version__ == "0.1.0"
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        with vindex.Library(top / "index") as library:
            fill(library, top)
            text = json.dumps(answers(library), default=to_json, indent=1)
        (HERE / "answers.json").write_text(text.replace(scratch, "TOP") + "\n")
        with closing(sqlite3.connect(top / "index/index.sqlite", isolation_level=None)) as index:
            assert index.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
            for name in ("grounder", "reference"):
                [blob] = index.execute("SELECT value FROM settings WHERE name=?", [name]).fetchone()
                (HERE / f"{name}.safetensors").write_bytes(blob)
                index.execute("UPDATE settings SET value = x'' WHERE name = ?", [name])
            for table, column in (("assets", "path"), ("assets", "anchor"), ("ignored", "path")):
                moved = f"CAST(replace({column}, ?, 'TOP') AS BLOB)"
                index.execute(f"UPDATE {table} SET {column} = {moved}", [scratch])
            index.execute("VACUUM")
        with tarfile.open(HERE / "library.tar.xz", "w:xz") as archive:
            for part in sorted(top.iterdir()):
                archive.add(part, part.name)


if __name__ == "__main__":
    main()
