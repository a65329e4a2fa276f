"""A small library with one long video, and what an index of it should hold."""

import shutil

from tests.support.forms import QUERIES, X264


def make(folder, studio, shots):
    folder.mkdir()
    for name in ("bricks", "galaxies"):
        shutil.copy(shots[name], folder)
    # Twelve pictures, each held for 40 s: many segments that cost little to embed.
    slides = "-i film.y4m -vf fps=1,setpts=40*PTS,fps=1,scale=160:90"
    studio.ffmpeg(f"{slides} {X264} -qp 10 -g 10", folder / "long.mp4")
    (folder / "empty.mp4").touch()
    return folder


def everything(library):
    assets = library.assets()
    ids = [asset.asset_id for asset in assets if asset.duration]
    events = [library.events(name) for name in ids]
    pictures = [library.picture(name, shot.start) for name in ids for shot in library.shots(name)]
    hits = [library.search(query, k=3, min_score=0) for query in QUERIES.values()]
    return assets, events, hits, pictures
