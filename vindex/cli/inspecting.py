"""Commands that describe an index."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from vindex.cli.output import print_json, printable, short_path
from vindex.cli.shared_options import filter_options, json_option, known_names, with_library
from vindex.records import SORT_ORDERS, STATES, Event, Shot
from vindex.system.clock import clock, length

if TYPE_CHECKING:
    from vindex.library import Library


@click.command("list")
@with_library
@click.option(
    "--state",
    type=click.Choice(STATES),
    help="Only assets in this state.",
)
@click.option("--name", metavar="TEXT", help="Only assets with this in their path or id.")
@click.option(
    "--order",
    type=click.Choice(SORT_ORDERS),
    default="path",
    show_default=True,
    help="Sort by path, or by the date of recording.",
)
@click.option("--limit", type=int, help="Show at most this many.")
@click.option("--offset", type=int, default=0, help="Skip this many first.")
@filter_options
@json_option
def list_assets(library: "Library", within: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show every known file and its state."""
    for asset in library.assets(within=known_names(library, within) or None, **options):
        if as_json:
            print_json(asset)
        else:
            duration = clock(asset.duration) if asset.duration else ""
            reason = f"  ({printable(asset.reason)})" if asset.reason else ""
            click.echo(
                f"{printable(asset.asset_id):12}  {asset.state:7}  {duration:>10}  "
                f"{short_path(asset.path or '')}{reason}"
            )


@click.command()
@with_library
@click.option("--check", is_flag=True, help="Also read the whole index and verify it.")
@json_option
def status(library: "Library", check: bool, as_json: bool) -> None:
    """Show totals, models, disk use, and what needs attention."""
    now, faults = library.status(), library.check() if check else None
    if as_json:
        print_json(vars(now) | {"faults": faults})
    else:
        rows = [
            ("Index", f"{now.folder} ({now.disk_bytes / 1e6:,.1f} MB)"),
            (
                "Assets",
                ", ".join(f"{number:,} {state}" for state, number in now.assets.items()) or "none",
            ),
            ("Footage", f"{length(now.seconds)} in {now.events:,} events"),
            ("Model", now.model),
            ("Grounder", now.grounder),
            ("Device", now.device),
            *(("Attention", line) for line in now.attention),
            *(("Check", line) for line in ([] if faults is None else faults or ["no faults"])),
        ]
        for label, value in rows:
            click.echo(f"{label:10} {printable(value)}")
    sys.exit(1 if faults else 0)


@click.command()
@click.argument("asset")
@with_library
@json_option
def events(library: "Library", asset: str, as_json: bool) -> None:
    """Show one video's events: the stretches in which it shows one thing."""
    _print_stretches(library.events(asset), as_json)


@click.command()
@click.argument("asset")
@with_library
@json_option
def shots(library: "Library", asset: str, as_json: bool) -> None:
    """Show the shots of one video, from cut to cut."""
    _print_stretches(library.shots(asset), as_json)


def _print_stretches(stretches: Iterable[Event | Shot], as_json: bool) -> None:
    for stretch in stretches:
        if as_json:
            print_json(stretch)
        else:
            start, end = stretch.start, stretch.end
            click.echo(f"{clock(start):>10} - {clock(end):>10}  {end - start:6.1f} s")
