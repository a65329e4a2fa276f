"""Makes the files beside it. Run it with vindex[text] 0.2.0 on the path, and ffmpeg installed.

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
from PIL import Image, ImageDraw, ImageFont
from vindex.server.orders import Order
from vindex.server.tokens import Tokens

import vindex
from vindex.records import to_json
from vindex.server.config import Config
from vindex.server.jobs import Jobs

HERE = Path(__file__).parent
STILLS = next(Path(vindex.__file__).parent.rglob("cat.jpg")).parent
QUERIES = ("a cat", "a rocket on a launch pad", "a cup of coffee", "an astronaut", "galaxies")
MAIN_TOKEN = "the main token of this server"
PATH_COLUMNS = {
    "assets": ("path", "path_key"),
    "ignored": ("path",),
    "retired": ("path",),
    "selects": ("path",),
    "volumes": ("path",),
}


def film(path, *stills):
    """Four seconds of each photograph, or of each file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    files = [STILLS / f"{name}.jpg" if isinstance(name, str) else name for name in stills]
    inputs = [word for file in files for word in ("-i", file)]
    each = "scale=256:144,setsar=1,loop=99:1,setpts=N/25/TB"
    graph = "".join(f"[{i}]{each}[v{i}];" for i in range(len(stills)))
    graph += "".join(f"[v{i}]" for i in range(len(stills))) + f"concat={len(stills)},fps=25"
    options = ["-filter_complex", graph, "-pix_fmt", "yuv420p", "-crf", "30"]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *options, path], check=True)
    return path


def title_card(path, text):
    picture = Image.new("RGB", (256, 144), "navy")
    ImageDraw.Draw(picture).text((128, 72), text, "white", ImageFont.load_default(28), "mm")
    picture.save(path)
    return path


def fill(library, top, scratch):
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
    title = film(root / "title.mp4", title_card(scratch / "title.png", "Harbour Festival"))
    library.add(title, asset_id="MAM-19", text=True)
    film(top / "drive/astronaut.mp4", "astronaut")
    library.build([root, top / "drive"])
    library.update(top / "drive/astronaut.mp4", metadata={"project": "summer"})
    (top / "drive").rename(top / "unplugged")
    library.build([root, top / "drive"])
    np.save(scratch / "imported.npy", np.random.default_rng(0).normal(size=(3, 768)))
    library.import_features(scratch, fps=1)

    launch = library.collections.create("Launch", note="for Monday")
    hit = library.search("a rocket on a launch pad")[0]
    launch = library.collections.add(launch, [hit, ("MAM-17", 0.4, 2.0)])
    library.collections.edit(launch, launch.selects[-1], note="the cat", position=0)
    library.collections.create("Empty")

    new = film(top / "incoming/new.mp4", "bricks", "coffee")
    jobs = Jobs(Config(str(library.folder), roots=(str(top),)))  # never started, so the job waits
    item = {"path": str(new), "asset_id": "MAM-20", "metadata": {"project": "spring"}}
    return jobs.submit(Order(items=[item])).id


def answers(library):
    assets = library.assets()
    indexed = [asset.asset_id for asset in assets if asset.duration]
    return {
        "assets": assets,
        "events": {asset_id: library.events(asset_id) for asset_id in indexed},
        "transcript": library.transcript("MAM-17"),
        "hits": {query: library.search(query) for query in QUERIES},
        "shown": library.search(shown="harbour festival"),
        "collections": [library.collections.get(name) for name in ("Launch", "Empty")],
        "main_token": MAIN_TOKEN,
        "token": Tokens(MAIN_TOKEN).make({"where": {"project": "spring"}}, expires=2**40),
    }


def main():
    assert vindex.__version__ == "0.2.0"
    with tempfile.TemporaryDirectory() as made, tempfile.TemporaryDirectory() as scratch:
        top = Path(made)
        with vindex.Library(top / "index") as library:
            job = fill(library, top, Path(scratch))
            text = json.dumps(answers(library) | {"job": job}, default=to_json, indent=1)
        (HERE / "answers.json").write_text(text.replace(made, "TOP") + "\n")
        for file in top.glob("index/jobs/*.json"):
            file.write_text(file.read_text().replace(made, "TOP"))
        with closing(sqlite3.connect(top / "index/index.sqlite", isolation_level=None)) as index:
            assert index.execute("SELECT * FROM alembic_version").fetchall() == [("0002",)]
            for name in ("grounder", "reference"):
                [[blob]] = index.execute(f"SELECT {name} FROM spaces")
                (HERE / f"{name}.safetensors").write_bytes(blob)
                index.execute(f"UPDATE spaces SET {name} = x''")
            for table, columns in PATH_COLUMNS.items():
                for column in columns:
                    moved = f"CAST(replace({column}, ?, 'TOP') AS BLOB)"
                    index.execute(f"UPDATE {table} SET {column} = {moved}", [made])
            index.execute("VACUUM")
        with tarfile.open(HERE / "library.tar.xz", "w:xz") as archive:
            for part in sorted(top.iterdir()):
                archive.add(part, part.name)


if __name__ == "__main__":
    main()
