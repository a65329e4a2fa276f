"""Whoever meets an index that is being brought up to date waits, is told why, and then goes on."""

import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import vindex
from tests.support import released
from tests.support.programs import wait_for
from vindex import migrations
from vindex.indexer.spaces import opening
from vindex.store.db.database import Database


def held_up(monkeypatch, module, name):
    """Makes a function wait at its start. Returns events: it has begun; it may go on."""
    began, may_go_on, function = threading.Event(), threading.Event(), getattr(module, name)

    def slow(*arguments):
        began.set()
        assert may_go_on.wait(60)
        return function(*arguments)

    monkeypatch.setattr(module, name, slow)
    return began, may_go_on


@pytest.mark.quick
@pytest.mark.parametrize("version", released.FORMATS)
@pytest.mark.parametrize("visit", ["read", "edit"])
def test_a_visitor_waits_for_a_migration_but_not_for_the_build_after_it(
    tmp_path, monkeypatch, version, visit
):
    released.unpack(tmp_path, version)
    began, may_go_on = held_up(monkeypatch, migrations, "upgrade")
    notices, has_visited = [], threading.Event()

    def build():
        with closing(Database(tmp_path / "index", wait=0)) as database, database.writer():
            assert has_visited.wait(60)

    with (
        vindex.Library(tmp_path / "index", wait=0, notify=notices.append) as library,
        ThreadPoolExecutor() as threads,
    ):
        building = threads.submit(build)
        assert began.wait(60)
        if visit == "read":
            asset = threads.submit(library.asset, "MAM-17")
        else:
            asset = threads.submit(library.update, "MAM-17", merge={"seen": True})
        wait_for(lambda: notices or asset.done())
        may_go_on.set()
        assert asset.result(60).metadata["project"] == "spring"
        has_visited.set()
        building.result()
    [notice] = notices
    assert f"Waiting, since it is being written by process {os.getpid()}" in notice


def test_a_search_waits_while_another_finds_the_old_events_again(tmp_path, monkeypatch):
    released.unpack(tmp_path, "0001")
    began, may_go_on = held_up(monkeypatch, opening, "copy_features")
    notices = []
    with (
        vindex.Library(tmp_path / "index", wait=0, notify=notices.append) as library,
        ThreadPoolExecutor() as threads,
    ):
        first = threads.submit(library.search, "a cat")
        assert began.wait(120)
        second = threads.submit(library.search, "a cat")
        wait_for(lambda: "Waiting" in notices[-1] or second.done())
        may_go_on.set()
        assert first.result() == second.result() != []


@pytest.mark.quick
def test_a_user_who_cannot_write_is_told_who_must_migrate(tmp_path, library, monkeypatch):
    released.unpack(tmp_path, "0002")
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(vindex.UnavailableError, match=r"older vindex.*as a user who can"):
        library.assets()


@pytest.mark.quick
def test_an_sqlite_that_is_too_old_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(vindex.UnavailableError, match=r"needs SQLite 3\.35 or later"):
        vindex.Library(tmp_path / "index")
