"""Commands that write to an index."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import click

from vindex.cli.output import count, print_json, say
from vindex.cli.progress import Display, line_of, summarise_plan
from vindex.cli.shared_options import (
    device_option,
    json_option,
    known_names,
    model_options,
    stacked,
    with_library,
)
from vindex.errors import VindexError
from vindex.models.backbone import CLIP_MODEL, DEFAULT_MODEL, DEFAULT_SPEECH_MODEL
from vindex.records import DETAILS, Item, Report
from vindex.system import json_lines

if TYPE_CHECKING:
    from vindex.library import Library

SOME_FILES_FAILED = 3

_new_index_options = model_options(
    f"An open_clip model, for a new index.  [default: {DEFAULT_MODEL}]"
)
_speech_option = click.option(
    "--speech", is_flag=True, help="Transcribe videos that have no subtitles."
)
_text_option = click.option("--text", is_flag=True, help="Read the text in the picture.")
_embedding_options = stacked(
    click.option(
        "--detail",
        type=click.Choice(DETAILS),
        help="For a new index: look closely only where the picture changes (adaptive), or at "
        "every second (full).  [default: adaptive]",
    ),
    device_option,
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Decode and embed on the Dask cluster at this address, such as tcp://HOST:8786.",
    ),
)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@with_library
@_new_index_options
@click.option(
    "--include",
    metavar="PATTERN",
    multiple=True,
    help="Only files that match, such as '*.mov'. Repeatable.",
)
@click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Skip files and folders that match. Repeatable.",
)
@click.option(
    "--retry-failed", is_flag=True, help="Try failed files again, although they have not changed."
)
@click.option(
    "--download", is_flag=True, help="Also index online-only files, which downloads them."
)
@click.option("--dry-run", is_flag=True, help="Print what a build would do, and change nothing.")
@click.option("--watch", is_flag=True, help="Keep running, and keep the index current.")
@_speech_option
@click.option(
    "--speech-model",
    metavar="NAME",
    help=f"A Whisper model. Implies --speech.  [default: {DEFAULT_SPEECH_MODEL}]",
)
@click.option(
    "--language", metavar="CODE", help="The spoken language, such as en.  [default: detected]"
)
@_text_option
@click.option(
    "--redo",
    is_flag=True,
    help="With --speech or --text: replace the words that earlier builds recognised.",
)
@_embedding_options
@json_option
def build(
    library: "Library",
    paths: tuple[str, ...],
    watch: bool,
    speech_model: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Index folders and files, on a disk or at s3:// URLs.

    Run it again at any time: it reads only what is new or has changed.
    """
    options["speech"] = speech_model or options["speech"]
    if watch:
        _watch(library, paths, options, as_json)
    elif options["dry_run"]:
        with Display() as display:
            report = library.build(paths, progress=display, **options)
        _show_plan(report, as_json)
    else:
        _run(lambda display: library.build(paths, progress=display, **options), as_json)


@click.command()
@click.argument("file", metavar="FILE.jsonl")
@with_library
@_new_index_options
@_speech_option
@_text_option
@device_option
@json_option
def add(library: "Library", file: str, as_json: bool, **options: Any) -> None:
    """Index files with your own ids and metadata.

    Each line is {"path": ...}, with any of asset_id, metadata, master and timecode. A master
    is the full-quality file that hits and timelines should name in place of the path.
    """
    rows = [cast(Item, row) for _, row in json_lines.read(file)]
    if not rows:
        raise VindexError(f'{file} is empty. Give one {{"path": ...}} a line.')
    _run(lambda display: library.add_many(rows, progress=display, **options), as_json)


@click.command()
@click.argument("folder", metavar="DIR")
@with_library
def backup(library: "Library", folder: str) -> None:
    """Copy the index to a folder.

    Builds and searches go on meanwhile. --index DIR opens the copy.
    """
    say(f"Copied the index to {library.backup(folder)}.")


@click.command()
@with_library
@model_options(f"The open_clip model to move to.  [default: {DEFAULT_MODEL}]")
@click.option(
    "--leave-behind",
    is_flag=True,
    help="Finish even if some assets are offline. A later build makes them searchable again.",
)
@_embedding_options
@json_option
def upgrade(library: "Library", as_json: bool, **options: Any) -> None:
    """Move the index to another model, or index again what an older version did.

    Searches and builds go on meanwhile. Given the index's own model, it repairs damaged videos.
    """
    with Display() as display:
        report = library.upgrade(progress=display, **options)
    if report.indexed or report.failed:
        display.summarise(report)
    say(f"The index uses {library.status().model}.")
    if as_json:
        print_json(report)


@click.command("import")
@click.argument("folder", metavar="DIR")
@click.option(
    "--fps", metavar="N", type=float, required=True, help="Rows for each second of video."
)
@with_library
@model_options(f"An open_clip model, for a new index.  [default: {CLIP_MODEL}]")
@json_option
def import_features(
    library: "Library", folder: str, fps: float, as_json: bool, **options: Any
) -> None:
    """Index features that were made elsewhere.

    DIR holds one <asset id>.npy for each video, with a row for each frame.
    """
    _run(lambda display: library.import_features(folder, fps, progress=display, **options), as_json)


@click.command()
@click.argument("names", metavar="ASSET_OR_FOLDER...", nargs=-1, required=True)
@with_library
def remove(library: "Library", names: tuple[str, ...]) -> None:
    """Remove assets from the index.

    The footage is not touched, so a later build of its folder finds it again.
    """
    say(f"Removed {count(library.remove(known_names(library, names)), 'asset')} from the index.")


@click.command()
@with_library
@click.option(
    "--model",
    metavar="NAME",
    help=f"An open_clip model.  [default: the index's, else {DEFAULT_MODEL}]",
)
@click.option(
    "--speech-model", metavar="NAME", help=f"Also a Whisper model, such as {DEFAULT_SPEECH_MODEL}."
)
def fetch(library: "Library", model: str | None, speech_model: str | None) -> None:
    """Download and prepare models for use offline.

    Prints the folder that they are kept in.
    """
    click.echo(library.fetch(model, speech_model or False))


def _watch(
    library: "Library", paths: tuple[str, ...], options: dict[str, Any], as_json: bool
) -> None:
    """Says nothing of a round in which nothing happened."""
    display, last_problems = Display(), None
    for report in library.watch(paths, progress=display, **options):
        display.clear()
        problems = report.failed, report.offline, report.online_only
        if report.indexed or report.changes or problems != last_problems:
            _show(display, report, as_json)
            say("Watching for changes. Ctrl-C stops.")
        display.restart()
        last_problems = problems


def _show_plan(report: Report, as_json: bool) -> None:
    if as_json:
        print_json(report)
    else:
        for change in report.changes:
            click.echo(line_of(change))
    summarise_plan(report)


def _run(work: Callable[[Display], Report], as_json: bool) -> None:
    with Display() as display:
        report = work(display)
    _show(display, report, as_json)
    sys.exit(SOME_FILES_FAILED if report.failed else 0)


def _show(display: Display, report: Report, as_json: bool) -> None:
    display.summarise(report)
    if as_json:
        print_json(report)
