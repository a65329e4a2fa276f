"""The command that serves."""

import os

import click

from vindex.cli.output import say
from vindex.cli.shared_options import index_option


@click.command()
@index_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a token."
)
@click.option("--token", envvar="VINDEX_TOKEN", show_envvar=True, help="Clients must send this.")
@click.option(
    "--root",
    "roots",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    help="Clients may index what lies under this folder. Repeatable.",
)
@click.option(
    "--allow-origin",
    "origins",
    metavar="URL",
    multiple=True,
    help="A site whose pages may call the API. Needs a token.",
)
def serve(
    index: str | None,
    port: int,
    host: str,
    token: str | None,
    roots: tuple[str, ...],
    origins: tuple[str, ...],
) -> None:
    """Serve the HTTP API and the web page."""
    from vindex.server.config import Config
    from vindex.server.run import run

    run(Config(index, host, port, token or None, tuple(map(os.path.abspath, roots)), origins), say)
