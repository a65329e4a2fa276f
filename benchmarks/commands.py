"""Every command that reads an index, as a whole process, on a tiny index and on 1,000 hours."""

import shutil

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show


def main(bench):
    video = shutil.copy(bench.kit / "data/footage/big_buck_bunny.mp4", bench.work)
    picture, indexes = bench.kit / "data/stills/cat.jpg", [bench.fresh("index")]
    indexes.append(large.index(bench, 1000))
    large.into_page_cache(indexes[1])
    rabbit = ["a rabbit", "--within", video]
    commands = {
        "build, one short video": ["build", video],
        "build, nothing changed": ["build", video],
        "search": ["search", "a rabbit"],
        "search --exact": ["search", *rabbit, "--exact"],
        "search --image": ["search", "--image", picture],
        "search --said": ["search", "--said", "good morning"],
        "export, a timeline": ["export", *rabbit, "-o", bench.work / "cut.xml"],
        "export, clips": ["export", *rabbit, "-o", bench.fresh("clips")],
        "list": ["list"],
        "status": ["status"],
        "status --check": ["status", "--check"],
        "events": ["events", video],
        "remove": ["remove", video],
    }
    with vindex.Library(indexes[0]) as library:
        library.build(picture)  # It is no video, so this only makes the index.
    seconds = alternating(
        {
            (name, index): lambda _, words=words, index=index: run(
                *VINDEX, *words, "--index", index
            )
            for name, words in commands.items()
            for index in indexes
        },
        range(3),
    )
    for name in commands:
        tiny, huge = (seconds[name, index] for index in indexes)
        show(name, f"{huge / tiny:.2f}x the time ({tiny:.2f} s, {huge:.2f} s)")
