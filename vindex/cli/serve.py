"""`vindex serve`."""

import os
from typing import Any

import click

from vindex.cli.mcp import export_dir_option
from vindex.cli.output import say
from vindex.cli.shared_options import index_option


@click.command()
@index_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but a loopback address needs a token.",
)
@click.option(
    "--token", envvar="VINDEX_TOKEN", show_envvar=True, help="A secret that clients must send."
)
@click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    type=click.Path(file_okay=False),
    help="Clients may index what lies under this folder or URL. A folder may be on a drive that is "
    "not connected yet. Repeatable.",
)
@export_dir_option
@click.option(
    "--allow-origin",
    "origins",
    metavar="URL",
    multiple=True,
    help="Another site whose pages may call the API. Needs a token. Repeatable.",
)
@click.option(
    "--webhook",
    metavar="URL",
    envvar="VINDEX_WEBHOOK",
    show_envvar=True,
    help="Gets a POST when an indexing job ends, signed with VINDEX_WEBHOOK_SECRET.",
)
@click.option(
    "--log",
    type=click.Choice(["text", "json"]),
    help="Log every request and job, and not only faults.",
)
@click.option(
    "--grace",
    metavar="SECONDS",
    type=click.IntRange(0),
    default=15,
    show_default=True,
    help="When the server is stopped, how long requests under way may take to finish.",
)
def serve(token: str | None, roots: tuple[str, ...], **options: Any) -> None:
    """Serve the HTTP API, the web page and MCP."""
    from vindex.server.config import Config
    from vindex.server.run import run
    from vindex.storage import urls

    for root in roots:
        urls.refuse_other_schemes(root)  # Taken for a path, its password would be logged.
    config = Config(
        token=token or None,
        roots=tuple(map(urls.absolute, roots)),
        webhook_secret=os.environ.get("VINDEX_WEBHOOK_SECRET"),
        **options,
    )
    run(config, say)
