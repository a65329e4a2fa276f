"""Searching words in 1,000 hours, and what they add to a plain search."""

import contextlib
import random
import shutil

import vindex
from benchmarks import large
from benchmarks.measure import VINDEX, alternating, run, show
from benchmarks.serving import serving
from vindex.media.text.ocr_lines import TextLine
from vindex.media.types import Cue
from vindex.store.assets import assets
from vindex.store.assets.filters import Filter
from vindex.store.db.database import Database
from vindex.store.text import ocr, speech

SEARCHES = {
    "said, rare": {"said": "fondant baby"},
    "said, common": {"said": "a man is"},
    "said, never in this order": {"said": "woman man car talking"},
    "shown": {"shown": "playing a guitar"},
    "shown, misread": {"shown": "playing a guitor"},
    "a name": {"text": "v00123"},
    "a sentence, with rare speech": {"text": "a kitchen", "said": "volcano"},
    "a sentence, with common speech": {"text": "a kitchen", "said": "a woman"},
    "a sentence, with text": {"text": "a kitchen", "shown": "cooking"},
}


def fill(folder, sentences):
    """Each video gets a title, a sentence every 4 s and two lines of text every 20 s."""
    chance = random.Random(0)

    def lines(at):
        words = chance.choice(sentences).split()
        for row, part in enumerate((words[: len(words) // 2], words[len(words) // 2 :])):
            yield TextLine(at, at + 9, " ".join(part), 1, (0.3, 0.4 + row / 9, 0.7, 0.5 + row / 9))

    with Database(folder, wait=0).writer() as access, access.transaction() as transaction:
        for entry in list(assets.listing(transaction, Filter())):
            title = {"title": chance.choice(sentences)}
            assets.set_metadata(transaction, entry.number, entry.asset.metadata | title)
            cues = [Cue(at, at + 3.5, f"{chance.choice(sentences)}.") for at in range(0, 600, 4)]
            speech.add(transaction, "simulated", cues, content=entry.content)
            text = [line for at in range(0, 600, 20) for line in lines(at)]
            ocr.extend(transaction, entry.content, text, 0, 600)
    with Database(folder, wait=0).writer() as access:
        ocr.merge_if_due(access, check_cancelled=lambda: None)  # as a build ends by doing


def main(bench):
    sentences = [text for row in bench.lines("clips/captions.jsonl") for text in row["captions"]]
    queries = [row["query"] for row in bench.lines("reels/queries.jsonl")[::28]]

    def make(folder):
        shutil.copytree(wordless, folder, dirs_exist_ok=True)
        fill(folder, sentences)

    wordless = large.index(bench, 1000)
    wordy = bench.made("words-1000h", make)
    for index in (wordless, wordy):
        large.into_page_cache(index)
    with contextlib.ExitStack() as stack:
        ways = {index: _ways(stack, index, bench.work) for index in (wordless, wordy)}
        for way, count in (("Python", None), ("HTTP", None), ("command line", 3)):
            plain = {
                index: lambda query, ask=asks[way]: ask(text=query) for index, asks in ways.items()
            }
            seconds = alternating(plain, queries[:count])
            show(
                f"{way}: a plain search, with words and without",
                f"{seconds[wordy] / seconds[wordless]:.2f}x the time "
                f"({1000 * seconds[wordy]:.0f} ms, {1000 * seconds[wordless]:.0f} ms)",
            )
            ask = ways[wordy][way]
            each = {
                name: lambda _, ask=ask, search=search: ask(**search)
                for name, search in SEARCHES.items()
            }
            for name, value in alternating(each, range(1 if count else 5)).items():
                show(f"{way}: {name}", f"{1000 * value:.0f} ms")


def _ways(stack, index, root):
    client = stack.enter_context(serving(index, root))

    def http(text=None, **words):
        client.post("/api/search", json={"query": text, **words}).raise_for_status()

    def command(text=None, **words):
        flags = [f"--{name}={value}" for name, value in words.items()]
        run(*VINDEX, "search", "--index", index, *filter(None, [text]), *flags)

    python = stack.enter_context(vindex.Library(index)).search
    return {"Python": python, "HTTP": http, "command line": command}
