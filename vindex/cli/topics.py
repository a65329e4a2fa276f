"""The command that says what a library holds."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vindex.cli.output import count, print_json, say, short_path, write_sheet
from vindex.cli.shared_options import (
    filter_options,
    json_option,
    known_names,
    sheet_option,
    with_library,
)
from vindex.system import limits
from vindex.system.clock import clock, length

if TYPE_CHECKING:
    from vindex.library import Library


@click.command()
@with_library
@click.option("-k", default=limits.TOPICS, show_default=True, help="How many topics, at most.")
@click.option("--offset", default=0, help="Skip this many topics, for the next page.")
@click.option("--examples", default=3, show_default=True, help="How many moments of each topic.")
@filter_options
@sheet_option
@json_option
def topics(
    library: "Library", within: tuple[str, ...], sheet: Path | None, as_json: bool, **options: Any
) -> None:
    """Say what the footage shows, and how much there is of each thing."""
    found = library.topics(within=known_names(library, within) or None, **options)
    for topic in found:
        if as_json:
            print_json(topic)
            continue
        label = click.style(topic.label, bold=True)
        click.echo(f"{length(topic.seconds):>9}  {label}  ({count(topic.assets, 'asset')})")
        for hit in topic.examples:
            name = short_path(hit.path or hit.asset_id)
            click.echo(f"{'':13}{name}@{clock(hit.start)}-{clock(hit.end)}")
    if not found:
        say("No more topics." if options["offset"] else "No footage matches any topic.")
    elif sheet:
        write_sheet(sheet, library.contact_sheet(found, first=options["offset"] + 1))
