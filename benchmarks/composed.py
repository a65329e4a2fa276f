"""Queries of two conditions, and topics, on 1,000 hours."""

import dataclasses
import statistics
from unittest import mock

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show, timed
from vindex.query.compose import sequences
from vindex.store.vectors import nearest

_FORMS = {
    "with": lambda first, second: {"text": first, "with_": second},
    "without": lambda first, second: {"text": first, "without": second},
    "then": lambda first, second: {"text": first, "then": second},
    "close-up of": lambda first, _: {"text": f"close-up of {first}"},
}


def main(bench):
    folder = large.index(bench, 1000)
    large.into_page_cache(folder)
    # The library is spliced from these clips. So each caption fits hundreds of its shots, and two
    # of them follow one another once or twice.
    captions = [row["captions"][0] for row in bench.lines("clips/captions.jsonl")]
    with vindex.Library(folder) as library:
        for warming_up in ("close-up of a cat", "a cat and then a dog"):
            library.search(warming_up)
        _times(library, captions)
        _rare_pairs(library, captions)
        seconds = statistics.median(timed(library.topics) for _ in range(3))
        half = timed(lambda: library.topics(where={"half": 1}))
        show("topics, 1,000 h", f"{seconds:.1f} s; {half:.1f} s for half by metadata")
    show("topics from a cold start", f"{run(*VINDEX, 'topics', '--index', folder).seconds:.1f} s")


def _times(library, captions):
    """Every text is new, so none comes from the cache of embeddings."""
    unused = iter(captions)
    contenders = {
        name: lambda _, form=form: library.search(**form(next(unused), next(unused)))
        for name, form in _FORMS.items()
    }
    contenders["plain"] = lambda _: library.search(next(unused))
    seconds = alternating(contenders, range(30))
    for name in _FORMS:
        times = f"{1000 * seconds[name]:.0f} ms, {1000 * seconds['plain']:.0f} ms"
        show(f"{name}, against a plain query", f"{seconds[name] / seconds['plain']:.1f}x ({times})")


def _rare_pairs(library, captions):
    pairs = list(zip(captions[0:40:2], captions[1:40:2], strict=True))
    deeper = dataclasses.replace(sequences.PARAMETERS, events_per_step=300_000)
    for name in ("with", "then"):
        queries = [_FORMS[name](*pair) for pair in pairs]
        found = [library.search(**query, k=1) for query in queries]
        with (
            mock.patch.object(nearest, "_SCANNED_PER_ROOT", 10**9),
            mock.patch.object(sequences, "PARAMETERS", deeper),
        ):
            truth = [library.search(**query, k=1) for query in queries]
        both = [(ours, best) for ours, best in zip(found, truth, strict=True) if best]
        same, some = sum(ours == best for ours, best in both), sum(bool(ours) for ours, _ in both)
        show(
            f"{name}, against a scan of every event",
            f"of {len(both)} pairs with a match, {some} get one and {same} the same first hit",
        )
