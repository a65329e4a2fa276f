"""Browsing and collections, by every way in: ten times the assets, and ten times the selects."""

import contextlib
import datetime
import json
import os
import random
from unittest import mock

import vindex
from benchmarks.measure import VINDEX, alternating, run, show
from benchmarks.serving import serving
from vindex.media.types import Specs
from vindex.store import schema
from vindex.store.db.database import Database
from vindex.store.vectors import spaces
from vindex.system import stamps

SIZES = {10_000: 100, 100_000: 1_000}  # assets, and selects
TOKEN = "the benchmark's own token"
HALF = {"where": {"half": 1}}


def main(bench, sizes=SIZES):
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, VINDEX_TOKEN=TOKEN))
        small, large = (_Site(bench, stack, *size) for size in sizes.items())
        for name in small.cases:
            seconds = alternating(
                {site: lambda _, case=site.cases[name]: case() for site in (small, large)},
                range(3 if name.startswith("vindex") else 5),
            )
            times = ", ".join(f"{1000 * value:.0f} ms" for value in seconds.values())
            show(name, f"{seconds[large] / seconds[small]:.2f}x the time ({times})")


class _Site:
    def __init__(self, bench, stack, assets, selects):
        self.top = bench.fresh(f"catalogue-{assets}")
        self.root, self.index = self.top / "footage", self.top / "index"
        self.root.mkdir(parents=True)
        self.library = stack.enter_context(vindex.Library(self.index))
        self.library.build(self.root)
        _fill(self.index, self.root, assets, selects)
        kept = self.library.collections
        spans = [(f"v{number}", 1, 4) for number in range(1, selects + 1)]
        self.collection = kept.add(kept.create("Cut"), spans)
        self.client = stack.enter_context(serving(self.index, self.root))
        self.client.headers["Authorization"] = f"Bearer {TOKEN}"
        self.client.get("/api/ready")  # It waits for the models, whose loading would be timed.
        self.cases = self._browsing(assets) | self._collecting() | self._commands()

    def _http(self, method, path, **options):
        return lambda: self.client.request(method, f"/api/{path}", **options).raise_for_status()

    def _browsing(self, assets):
        token = self._http("POST", "tokens", json=HALF)().json()["token"]
        headers, mine = {"Authorization": f"Bearer {token}"}, self.library.restricted(**HALF)
        page, folder = {"limit": 100}, {"folder": str(self.root)}
        cases = {}
        for name, route, options, is_restricted in (
            ("first page", "assets", page, False),
            ("last page", "assets", page | {"offset": assets - 100}, False),
            ("first page by date", "assets", page | {"order": "newest"}, False),
            (
                "last page by date",
                "assets",
                page | {"order": "newest", "offset": assets - 100},
                False,
            ),
            ("first page of a folder", "assets", page | folder, False),
            ("by name", "assets", page | {"name": "CLIP 77"}, False),
            ("facets", "facets", {}, False),
            ("facets of a folder", "facets", folder, False),
            ("restricted, first page", "assets", page, True),
            ("restricted, facets", "facets", {}, True),
        ):
            method = getattr(mine if is_restricted else self.library, route)
            cases[f"{name}, Python"] = lambda method=method, options=options: method(**options)
            cases[f"{name}, HTTP"] = self._http(
                "GET", route, params=options, headers=headers if is_restricted else {}
            )
        return cases

    def _collecting(self):
        kept, cut = self.library.collections, self.collection
        at, select = f"collections/{cut.id}", cut.selects[-1]
        span = {"asset_id": "v1", "start": 1, "end": 2, "exact": False}
        return {
            "poll the collections, HTTP": self._http("GET", "collections"),
            "read a collection, Python": lambda: kept.get(cut),
            "read a collection, HTTP": self._http("GET", at),
            "add a select, Python": lambda: kept.add(cut, span),
            "add a select, HTTP": self._http("POST", f"{at}/selects", json={"selects": [span]}),
            "move a select, HTTP": self._http(
                "PATCH", f"{at}/selects/{select.id}", json={"position": 0}
            ),
            "export a collection, Python": lambda: self.library.export(cut, self.top / "cut.xml"),
            "export a collection, HTTP": self._http(
                "POST", "exports", json={"collection": cut.id, "format": "xml"}
            ),
        }

    def _commands(self):
        commands = {
            "list, a page by date": ["list", "--order", "newest", "--limit", 100],
            "collections show": ["collections", "show", "Cut"],
            "export --collection": ["export", "--collection", "Cut", "-o", self.top / "cut.xml"],
        }
        return {
            f"vindex {name}": lambda words=words: run(*VINDEX, *words, "--index", self.index)
            for name, words in commands.items()
        }


def _fill(index, root, count, files):
    """Nothing here reads a picture, so videos have only facts. The selects' files exist, empty."""
    chance, rows = (
        random.Random(0),
        {name: [] for name in ("contents", "embeddings", "assets", "tags")},
    )
    facts = {"duration": 60, "frame_rate": "25", "width": 1920, "height": 1080, "audio_channels": 2}
    facts["specs"] = Specs((1920, 1080), sound=(2,)).to_json()
    with Database(index, wait=0).writer() as access, access.transaction() as transaction:
        empty = {"space": spaces.current(transaction).id, "frames": 0, "events": 0, "mark": 0}
        for number in range(1, count + 1):
            file, stamp = root / f"{number % 10}/shoot {number % 1000}/clip {number}.mov", None
            if number <= files:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.touch()
                stamp = stamps.stamp_of(str(file), file.stat())
            day = datetime.date(2010, 1, 1) + datetime.timedelta(chance.randrange(5000))
            recorded = f"{day}T12:00:00" if number % 10 else None
            digest = chance.randbytes(16).hex()
            metadata = {"half": number % 2, "project": number % 100, "title": f"Take {number}"}
            rows["contents"].append(
                facts
                | {"id": number, "digest": digest, "recorded": recorded, "recorded_local": recorded}
            )
            rows["embeddings"].append(empty | {"content": number})
            rows["assets"].append(
                {"number": number, "asset_id": f"v{number}", "own_id": True, "content": number}
                | {"path": str(file), "path_key": str(file), "stamp": stamp}
                | {"metadata": json.dumps(metadata)}
            )
            rows["tags"] += (
                {"asset": number, "name": name, "value": json.dumps(value)}
                for name, value in metadata.items()
            )
        for name, values in rows.items():
            transaction.sql.execute(schema.metadata.tables[name].insert(), values)
