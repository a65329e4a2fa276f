"""Whether the shortlist finds rare footage: its first hit against that of a scan of every event.

A score comes from a stored event, so that scan gives what grounding everything would. The bulk is
home videos. Web clips are added to it in steps, as an archive gains another kind of footage.
"""

from unittest import mock

import vindex
from benchmarks import large
from benchmarks.measure import show
from vindex.store.vectors import nearest

_RARE_SHARES = (0.001, 0.01, 0.1)
_FIRST_RARE_VIDEO = 10**6


def main(bench, sizes=(1000, 10_000)):
    queries = [row["captions"][0] for row in bench.lines("clips/captions.jsonl")[::2]]
    queries += [row["query"] for row in bench.lines("charades/queries.jsonl")[::40]]
    for hours in sizes:
        with vindex.Library(large.grown_index(bench, hours)) as library:
            rare = 0
            for share in _RARE_SHARES:
                wanted = round(large.VIDEOS_PER_HOUR * hours * share / (1 - share))
                numbers = range(_FIRST_RARE_VIDEO + rare, _FIRST_RARE_VIDEO + (rare := wanted))
                large.grow(bench, library, numbers, "clips")
                show(f"{hours:,} h, {share:.1%} rare", _kept(library, queries))
                if hours <= 1000:
                    for file in library.folder.glob("*.faiss"):
                        file.unlink()
                    large.grow(bench, library, numbers[:1], "clips")
                    show("  with the clusters fitted anew", _kept(library, queries))
            library.remove([f"v{_FIRST_RARE_VIDEO + number}" for number in range(rare)])


def _kept(library, queries):
    def first_hits():
        return [library.search(query, k=1, min_score=0)[0] for query in queries]

    with mock.patch.object(nearest, "_SCANNED_PER_ROOT", 10**9):
        truth = first_hits()
    same = [hit == best for hit, best in zip(first_hits(), truth, strict=True)]
    rare = [
        kept
        for kept, hit in zip(same, truth, strict=True)
        if int(hit.asset_id[1:]) >= _FIRST_RARE_VIDEO
    ]
    return f"{sum(same)} of {len(same)} first hits kept; {sum(rare)} of the {len(rare)} rare ones"
