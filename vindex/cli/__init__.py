"""The command line: a thin layer over `Library`. Heavy imports wait until a command runs."""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from vindex import __version__
from vindex.cli import collections, indexing, inspecting, mcp, search, serve, topics, training
from vindex.cli.output import allow_any_character, printable
from vindex.errors import VindexError


class _LogFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))  # A file's name may hold escape codes.


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VindexError as error:
            raise click.ClickException(printable(str(error))) from None
        except KeyboardInterrupt:
            click.echo("\nStopped. What was finished is kept.", err=True)
            raise click.exceptions.Exit(130) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order below, not alphabetically


@click.group(
    cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="vindex")
@click.option(
    "-v", "--verbose", count=True, help="Log each step to standard error. Twice for more detail."
)
def main(verbose: int) -> None:
    """Search video libraries by sentence.

    \b
      vindex build footage/
      vindex search "person opens fridge"
    """
    # Imports make many objects and no garbage. Running the collector over them, while importing
    # and at exit, would take a fifth of the time that torch takes to load.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    allow_any_character()
    if verbose:
        handler = logging.StreamHandler()
        handler.setFormatter(_LogFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        logging.getLogger().addHandler(handler)
        logging.getLogger("vindex").setLevel(logging.INFO if verbose == 1 else logging.DEBUG)


def _show_whole_summaries(command: click.Command) -> None:
    """In a list of commands, click would cut a long first sentence short instead of wrapping it."""
    command.short_help = command.get_short_help_str(limit=sys.maxsize)
    for subcommand in getattr(command, "commands", {}).values():
        _show_whole_summaries(subcommand)


for _command in (
    indexing.build,
    search.search,
    topics.topics,
    search.export,
    collections.collections,
    serve.serve,
    mcp.mcp,
    inspecting.list_assets,
    inspecting.status,
    inspecting.shots,
    inspecting.events,
    indexing.add,
    indexing.upgrade,
    indexing.remove,
    indexing.backup,
    indexing.import_features,
    indexing.fetch,
    search.demo,
    training.train,
    training.features,
    training.predict,
    training.evaluate,
):
    main.add_command(_command)
_show_whole_summaries(main)
