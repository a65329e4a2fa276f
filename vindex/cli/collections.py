"""Commands for collections of selects."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from vindex.cli.output import clock, count, print_json, printable, say, short_path
from vindex.cli.shared_options import index_option, json_option, open_library, with_library
from vindex.errors import TakenError, VindexError
from vindex.records import Select
from vindex.system import arguments, json_lines

if TYPE_CHECKING:
    from vindex.library import Library


@click.group(invoke_without_command=True)
@index_option
@json_option
@click.pass_context
def collections(context: click.Context, index: str | None, as_json: bool) -> None:
    """List, show and fill collections of selects.

    \b
      vindex search "a harbour at dawn" --json | vindex collections add Harbour
      vindex export --collection Harbour -o harbour.xml
    """
    if name := context.invoked_subcommand:
        context.default_map = {name: {"index": index, "as_json": as_json}}
        return
    with open_library(index) as library:
        found = library.collections.all()
    for summary in found:
        if as_json:
            print_json(summary)
        else:
            click.echo(f"{summary.count:6,}  {printable(summary.name)}{_aside(summary.note)}")
    if not found and not as_json:
        say("There are no collections. `vindex collections --help` shows how to make one.")


@collections.command()
@click.argument("name")
@with_library
@json_option
def show(library: "Library", name: str, as_json: bool) -> None:
    """Show the selects of a collection, in order."""
    for number, select in enumerate(library.collections.get(name).selects, 1):
        if as_json:
            print_json(select)
        else:
            click.echo(f"{number:3}  {_describe(select)}")


@collections.command()
@click.argument("name")
@click.argument("file", default="-")
@with_library
@click.option("--note", metavar="TEXT", help="A note for each of the new selects.")
def add(library: "Library", name: str, file: str, note: str | None) -> None:
    """Append to a collection, and make it if it is new.

    Each line of FILE, or of standard input, is what `search --json` prints, or one moment:
    {"asset_id": ..., "start": ..., "end": ...}.
    """
    labels, moments = [], []
    for label, moment in _moments(file):
        labels.append(label)
        moments.append(moment if note is None else moment | {"note": note})
    made = None
    with contextlib.suppress(TakenError):
        made = library.collections.create(name)
    try:
        now = library.collections.add(name, moments, labels=labels)
    except VindexError:
        if made:
            with contextlib.suppress(VindexError):  # Someone else has added to it.
                library.collections.delete(made, revision=made.revision)
        raise
    say(f"Added {count(len(moments), 'select')}. {now.name} has {now.count:,}.")


@collections.command()
@click.argument("name")
@with_library
def delete(library: "Library", name: str) -> None:
    """Delete a collection, with its notes. Footage is never touched."""
    found = library.collections.get(name)
    library.collections.delete(found)
    say(f"Deleted {found.name}, which had {count(found.count, 'select')}.")


def _moments(file: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each moment, after its place in the file."""
    for line, row in json_lines.read(file):
        moments = arguments.records(f"{line}: hits", row.get("hits", [row]))
        for number, moment in enumerate(moments, 1):
            place = f"{line}, hit {number}" if "hits" in row else line
            if not (isinstance(moment, dict) and {"asset_id", "start", "end"} <= moment.keys()):
                raise VindexError(f"{place}: a moment needs an asset_id, a start and an end.")
            # Only a hit has a score. Points that were typed must not move onto cuts.
            yield place, {"exact": "score" in moment} | moment


def _describe(select: Select) -> str:
    times = f"{clock(select.start)} - {clock(select.end)}"
    state = select.problem or ("offline" if select.offline else None)
    path = click.style(short_path(select.path or select.asset_id), fg="cyan")
    return f"{times:>19}  {path}{f'  ({state})' if state else ''}{_aside(select.note)}"


def _aside(note: str) -> str:
    return note and f"  - {printable(' '.join(note.split()))}"
