import logging

import click
import pytest
from click.testing import CliRunner

from vindex.cli import main

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("group", [[], ["collections"]])
def test_help_cuts_no_summary_short(group):
    shown = CliRunner().invoke(main, [*group, "--help"], terminal_width=50).output
    assert "..." not in shown.partition("Commands:")[2] != ""


def test_verbose_shows_what_is_logged_and_escapes_control_characters(monkeypatch):
    @click.command()
    def work():
        logging.getLogger("vindex.indexer").info("indexed %s", "a\x1b[2J.mp4")
        logging.getLogger("vindex.indexer").debug("in detail")

    monkeypatch.setitem(main.commands, "work", work)
    for flags, expected in (([], 0), (["-v"], 1), (["-vv"], 2)):
        monkeypatch.setattr(logging.getLogger(), "handlers", [])
        lines = CliRunner().invoke(main, [*flags, "work"]).stderr.splitlines()
        logging.getLogger("vindex").setLevel(logging.NOTSET)
        assert len(lines) == expected
    assert lines[0].endswith(r"INFO vindex.indexer: indexed a\x1b[2J.mp4")
