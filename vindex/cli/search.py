"""Commands that search."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from vindex.cli.output import count, print_json, printable, say, short_path, write_sheet
from vindex.cli.progress import Display
from vindex.cli.shared_options import (
    Command,
    filter_options,
    json_option,
    known_names,
    open_library,
    pairs,
    sheet_option,
    stacked,
    with_library,
)
from vindex.errors import VindexError
from vindex.records import DEFAULT_MIN_SCORE, Collection, Filters, Hits, Moment, QueryPart
from vindex.system import arguments, json_lines
from vindex.system.clock import clock

if TYPE_CHECKING:
    from vindex.library import Library

# What a search can be asked for. On a --queries line these are the keys, beside the filters.
_SUBJECTS = ("query", "image", "like", "with", "said", "shown")
_LINE_KEYS = (*_SUBJECTS, "then", "without", "unlike", "distinct", *Filters.__annotations__)
_KEYWORDS = {"query": "text", "with": "with_"}  # where `Library.search` has another name
_WORDS_LABELS = {"text": "shown", "name": "named"}
_MOST_HITS_FOR_A_TOTAL = 2000
_ADVICE = (
    "Name what the camera sees, such as a thing or a place, or try other words. "
    "--min-score 0 lists more near misses, and --said searches speech."
)


def _condition_option(flag: str, metavar: str, about: str) -> Callable[[Command], Command]:
    name = _KEYWORDS.get(flag, flag)
    return click.option(f"--{flag}", name, metavar=metavar, multiple=True, help=about)


_search_options = stacked(
    click.argument("words", metavar="[TEXT]", nargs=-1),
    with_library,
    _condition_option("with", "TEXT", "This must be seen as well. Repeatable."),
    _condition_option("without", "TEXT", "This must not be seen. Repeatable."),
    _condition_option("then", "TEXT", "This must follow, in the same video. Repeatable."),
    _condition_option("image", "FILE", "Look like this picture. Repeatable."),
    _condition_option("like", "ASSET@START-END", "Look like this moment. Repeatable."),
    _condition_option("unlike", "MOMENT_OR_FILE", "Do not look like this. Repeatable."),
    click.option(
        "--said", metavar="WORDS", help="Where these words are said. May be joined with TEXT."
    ),
    click.option(
        "--shown", metavar="WORDS", help="Where these words are in the picture. Needs build --text."
    ),
    click.option("--distinct", is_flag=True, help="Keep one hit of each group that look alike."),
    click.option("-k", type=int, default=10, show_default=True, help="How many moments, at most."),
    click.option("--offset", type=int, default=0, help="Skip this many hits, for the next page."),
    click.option(
        "--min-score",
        type=float,
        default=DEFAULT_MIN_SCORE,
        show_default=True,
        help="The cut-off for a match; 0 turns it off.",
    ),
    filter_options,
)


@click.command()
@_search_options
@click.option(
    "--queries", metavar="FILE", help='Many searches: {"query": ..., "within": [...]} on each line.'
)
@click.option(
    "--exact", is_flag=True, help="Decode around each boundary, to land on the frame of a cut."
)
@sheet_option
@json_option
def search(
    library: "Library",
    words: tuple[str, ...],
    queries: str | None,
    sheet: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the moments that show something.

    \b
      vindex search "eggs are whisked and then cooked in a pan"
      vindex search "close-up of food, without people" --distinct
      vindex search "at night" --like street.mp4@0:12.0-0:16.0
    """
    if queries and (words or options["image"]):
        raise click.UsageError("Give either --queries, or TEXT or --image.")
    if queries and sheet:
        raise click.UsageError("--sheet draws one search, so it cannot be used with --queries.")
    if not queries:
        request = _request(library, words, options)
        _print(library, request, hits := library.search(**request), as_json, headed=False)
        if sheet and (hits or hits.guesses):
            write_sheet(sheet, library.contact_sheet(hits, first=options["offset"] + 1))
        return
    # A line's own filters can only narrow those of the command.
    options["within"] = known_names(library, options["within"]) or None
    filters = {key: options.pop(key, None) for key in Filters.__annotations__}
    allowed = library.restricted(**{k: v for k, v in filters.items() if v not in (None, {})})
    for place, row in _rows(queries):
        request = options | {_KEYWORDS.get(key, key): value for key, value in row.items()}
        try:
            hits = allowed.search(**request)
        except VindexError as error:
            raise VindexError(f"{place}: {error}") from None
        _print(allowed, request, hits, as_json, headed=True)


@click.command()
@_search_options
@click.option("--collection", metavar="NAME", help="Export its selects, in place of a search.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help="A timeline (.edl, .xml, .fcpxml, .otio), a .csv, one .mp4, or a folder for clips.",
)
@click.option(
    "--handles",
    metavar="SECONDS",
    type=float,
    default=0.0,
    help="Extra footage at both ends of each clip.",
)
@click.option(
    "--clip-seconds", metavar="N", type=float, help="At most this much of each, around its peak."
)
@click.option(
    "--total-seconds",
    metavar="N",
    type=float,
    help="Stop at this running time. Without -k, it takes as many hits as that needs.",
)
@click.option(
    "--map-path",
    metavar="FROM=TO",
    multiple=True,
    callback=pairs,
    help="Rewrite paths for the editor's machine. Repeatable.",
)
@click.option(
    "--editor",
    type=click.Choice(["premiere", "resolve", "final-cut"], case_sensitive=False),
    help="What will import it. Without this, .xml is for Premiere Pro and .fcpxml for Final Cut.",
)
def export(
    library: "Library",
    words: tuple[str, ...],
    collection: str | None,
    output: str,
    map_path: list[tuple[str, str]],
    editor: str | None,
    **options: Any,
) -> None:
    """Write what a search finds, or a collection, as a timeline, a table or video."""
    moments: Hits | Collection
    lengths = {name: options.pop(name) for name in ("handles", "clip_seconds", "total_seconds")}
    source = click.get_current_context().get_parameter_source
    if lengths["total_seconds"] and source("k") is ParameterSource.DEFAULT:
        options["k"] = _enough_hits(lengths["total_seconds"], lengths["clip_seconds"])
    if collection is not None:
        if words or any(source(name) is ParameterSource.COMMANDLINE for name in options):
            raise click.UsageError("--collection is exported whole, so it takes no search options.")
        moments = library.collections.get(collection)
    elif not (moments := library.search(**_request(library, words, options))):
        say("No match, so nothing was written. --min-score 0 exports the nearest misses.")
        return
    written = library.export(moments, output, map_path=dict(map_path), editor=editor, **lengths)
    for problem in written.warnings:
        say(f"Warning: {short_path(problem.path)}: {problem.reason}")
    say(f"Exported {count(written.moments, 'moment')}.")
    for path in written:
        click.echo(short_path(str(path)))


@click.command()
@click.argument("folder", metavar="[DIR]", default="demo-library")
def demo(folder: str) -> None:
    """Make a small library of videos, index it and search it."""
    from vindex.media.demo import QUERIES, write_library

    write_library(Path(folder))
    with tempfile.TemporaryDirectory() as index, open_library(index) as library:
        display = Display()
        display.summarise(library.build(folder, progress=display))
        for text in QUERIES:
            hits = library.search(text, exact=True)
            _print(library, {"text": text}, hits, as_json=False, headed=True)
    say(f'Try your own footage, or this again: vindex build {folder} && vindex search "a cat"')


def _enough_hits(total_seconds: float, clip_seconds: float | None) -> int:
    """Hits seldom last less than a second. Bad numbers are left for `Library.export` to refuse."""
    count = total_seconds / min(1.0, clip_seconds or 1)
    return math.ceil(count) if 0 < count < _MOST_HITS_FOR_A_TOTAL else _MOST_HITS_FOR_A_TOTAL


def _request(library: "Library", words: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    subjects = (options[_KEYWORDS.get(key, key)] for key in _SUBJECTS[1:])
    if not words and all(subject in (None, ()) for subject in subjects):
        raise click.UsageError(
            "Say what to look for: TEXT, --image FILE, --like MOMENT, or --said or --shown WORDS."
        )
    return options | {
        "text": " ".join(words) if words else None,
        "within": known_names(library, options["within"]) or None,
    }


def _rows(path: str) -> list[tuple[str, dict[str, Any]]]:
    """Reads every line first, so that a malformed one stops the run before any search."""
    rows = []
    for place, raw in json_lines.read(path):
        row = {key.strip().lower(): value for key, value in raw.items()}
        try:
            arguments.known(row, _LINE_KEYS, "key")
        except VindexError as error:
            raise VindexError(f"{place}: {error}") from None
        if not any(isinstance(row.get(key), str | list | dict) for key in _SUBJECTS):
            raise VindexError(f'{place}: expected {{"query": "what to look for"}}.')
        rows.append((place, {key: value for key, value in row.items() if value is not None}))
    return rows


def _print(
    library: "Library", request: dict[str, Any], hits: Hits, as_json: bool, headed: bool
) -> None:
    subject = next(filter(None, (request.get(_KEYWORDS.get(key, key)) for key in _SUBJECTS)))
    query = subject if isinstance(subject, str) else hits.read_as[0].text or _first(subject)
    if as_json:
        print_json({"query": query, **hits.to_dict()})
        return
    if headed:
        click.secho(f"\n{printable(query)}", bold=True)
    if len(hits.read_as) > 1:
        say(f"Read as: {', '.join(map(_describe_part, hits.read_as))}.")
    for rank, moment in enumerate(hits, request.get("offset", 0) + 1):
        click.echo(f"{rank:3}  {_describe(moment)}")
    if hits.guesses:
        say("No match. The nearest misses:")
        for moment in hits.guesses:
            click.echo(f"  ?  {_describe(moment)}", err=True)
        if request.get("text"):
            say(_ADVICE)
    elif not hits:
        say("No more matches." if request.get("offset") else _why_none(library, request))


def _first(values: Any) -> str:
    return str(values[0] if isinstance(values, list | tuple) else values)


def _why_none(library: "Library", request: dict[str, Any]) -> str:
    if request.get("said") and not library.facets().with_speech:
        return (
            "No match. No video in this index has subtitles or a transcript. "
            "To transcribe them: vindex build FOLDER --speech"
        )
    if request.get("shown"):
        return "No match. --shown looks only in videos that were built with --text."
    return "No match."


def _describe_part(part: QueryPart) -> str:
    forms = {
        "text": '"{}"',
        "framing": "the framing {}",
        "image": "the picture",
        "moment": "the moment {}",
        "said": '"{}" said',
        "shown": '"{}" on screen',
    }
    return f"{part.role} {forms[part.kind].format(part.text)}"


def _describe(moment: Moment) -> str:
    times = f"{clock(moment.start)} - {clock(moment.end)}"
    line = (
        f"{moment.score:.2f}  {times:>19}  "
        f"{click.style(short_path(moment.path or moment.asset_id), fg='cyan')}"
    )
    label, words = _WORDS_LABELS.get(moment.matched, "said"), moment.said or moment.words
    notes = [f'{"said" if moment.said else label}: "{printable(words)}"'] if words else []
    notes += [f"also at {short_path(path)}" for path in moment.other_paths]
    return f"\n{'':32}".join([line + "  (offline)" * moment.offline, *notes])
