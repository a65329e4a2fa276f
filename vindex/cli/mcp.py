"""`vindex mcp`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from vindex.cli.shared_options import with_library
from vindex.system import extras

if TYPE_CHECKING:
    from vindex.library import Library

export_dir_option = click.option(
    "--export-dir",
    "export_folder",
    metavar="DIR",
    type=click.Path(file_okay=False),
    callback=lambda _context, _option, path: Path(path).expanduser().absolute() if path else None,
    help="Let assistants export timelines and video into this folder. Without it, they write no "
    "files.",
)


@click.command()
@with_library
@export_dir_option
def mcp(library: "Library", export_folder: Path | None) -> None:
    """Let an AI assistant search the index, through MCP on standard input.

    The assistant starts this command itself. What it reads, including frames of your footage,
    goes to wherever its model runs.
    """
    extras.require("mcp", "The MCP server", "mcp")
    import anyio

    from vindex.mcp.caller import Caller
    from vindex.mcp.protocol import serve_stdio

    anyio.run(serve_stdio, Caller(library, export_folder))
