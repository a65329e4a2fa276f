"""Listings and facets, against plain Python over the same assets."""

import collections
import os
import random
import re
import shutil
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vindex
from tests.support import quick, shelves
from vindex.store.assets import browsing

FOLDERS = [
    "/mnt/a",
    "/mnt/a/Été",
    "/mnt/a/Été/day 1",
    "/mnt/a b",
    "/vol/card/DCIM",
    "/mnt/a/\udcff",
]
DATES = [None, "2023-12-31T23:59:59", "2024-01-01T00:00:00", "2024-01-20T08:00:00"]
STARS = [4, "4", 2.5, True, None]


@pytest.fixture(scope="module")
def shelved(tmp_path_factory):
    pick, folder = random.Random(0).choice, tmp_path_factory.mktemp("shelves")
    rows = [
        {
            "asset_id": f"MAM-{number}",
            "path": f"{pick(FOLDERS)}/{pick(['Straße', '100%', 'Cat_'])}{number}.mov",
            "master_path": pick([None, None, None, f"/mnt/vault/{number}.braw", "Z:\\x.mov"]),
            "recorded": pick(DATES),
            "metadata": {"team": pick(["news", ["news", "sport"], "art"]), "stars": pick(STARS)},
            "offline": pick([False, True]),
        }
        for number in range(80)
    ]
    shelves.fill(folder, [*rows, {"asset_id": "features", "path": None}])
    with vindex.Library(folder) as library:
        yield library


narrowings = st.fixed_dictionaries(
    {},
    optional={
        "state": st.just("offline"),
        "name": st.sampled_from(["été", "E\u0301TE\u0301", "STRASSE", "%", "t_", "mam-1", "BRAW"]),
        "folder": st.sampled_from(["/", "/mnt", "/mnt/a/", ["/mnt/a", "/mnt/a/Été", "/vol"]]),
        "where": st.just({"team": "news"}),
        "recorded_from": st.just("2024-01-01"),
    },
)


@given(narrowings, st.sampled_from(["path", "newest", "oldest"]), st.integers(1, 30))
@settings(max_examples=60)
def test_pages_are_slices_of_one_order(shelved, narrowing, order, size):
    def plain(text):
        return re.sub("[ _.\u0301-]", "", text.casefold().replace("é", "e"))

    name = plain(narrowing.get("name", ""))
    wanted = [
        asset
        for asset in shelved.assets(**narrowing | {"name": None})
        if name in plain(f"{asset.path}\n{asset.proxy_path}\n{asset.asset_id}")
    ]
    if order != "path":
        dated = [asset for asset in wanted if asset.recorded]
        dated.sort(key=lambda asset: asset.recorded, reverse=order == "newest")
        wanted = dated + [asset for asset in wanted if not asset.recorded]
    for offset in range(0, len(wanted) + size, size):
        with mock.patch.object(browsing, "_DEEP_OFFSET", 20):
            page = shelved.assets(offset=offset, limit=size, order=order, **narrowing)
        assert page == wanted[offset : offset + size]


@given(narrowings, st.booleans())
@settings(max_examples=40)
def test_each_count_is_what_its_filter_lists(shelved, narrowing, is_restricted):
    library = shelved.restricted(where={"team": "art"}) if is_restricted else shelved
    facets, listed = library.facets(**narrowing), library.assets(**narrowing)
    assert (facets.assets, facets.seconds) == (len(listed), 10 * len(listed))
    months = collections.Counter(asset.recorded and asset.recorded[:7] for asset in listed)
    assert {count.month: count.assets for count in facets.months} == months
    library = library.restricted(within=[asset.asset_id for asset in listed])
    for folder in facets.folders:
        assert folder.assets == len(library.assets(folder=folder.path)) > 0
    for key in facets.metadata:
        for count in key.values:
            assert count.assets == len(library.assets(where={key.name: count.value})) > 0


def test_the_last_page_is_read_from_the_end_and_may_have_no_limit(shelved, monkeypatch):
    whole = shelved.assets(order="newest")
    monkeypatch.setattr(browsing, "_DEEP_OFFSET", 20)
    with mock.patch.object(browsing, "_slice", wraps=browsing._slice) as sliced:
        assert shelved.assets(order="newest", offset=70) == whole[70:]
    assert sliced.call_args.args[2:] == (0, len(whole) - 70)


def test_a_name_is_found_whatever_its_accents_and_separators(library):
    paths = ["/Café_Noël.mov", "/cafe-noel.mp4", "/movies/CafeNoel.mxf", "/cafe/noel.avi"]
    shelves.fill(library.folder, [{"asset_id": path[-3:], "path": path} for path in paths])

    def found(name):
        return {asset.asset_id for asset in library.assets(name=name)}

    assert found("cafe noel") == found("CAFÉ_NOËL") == {"mov", "mp4", "mxf"}
    assert found(".mov") == {"mov"}


def test_folders_go_down_a_level_at_a_time_from_the_top(shelved):
    def folders(library=shelved, **filters):
        return [folder.path for folder in library.facets(**filters).folders]

    assert folders() == ["/mnt", "/vol/card/DCIM"]
    assert folders(folder="/mnt") == ["/mnt/a", "/mnt/a b", "/mnt/vault"]
    assert folders(folder="/mnt/a") == ["/mnt/a/Été", "/mnt/a/\udcff"]
    assert folders(folder="/mnt/a/E\u0301te\u0301") == ["/mnt/a/Été/day 1"]
    assert folders(folder="/vol/card/DCIM") == []
    ids = [asset.asset_id for asset in shelved.assets(folder="/mnt/a/Été") if not asset.proxy_path]
    assert folders(shelved.restricted(within=ids)) == ["/mnt/a/Été/day 1"]


def test_months_come_newest_first_and_values_keep_their_types(shelved):
    facets = shelved.facets()
    assert [count.month for count in facets.months] == ["2024-01", "2023-12", None]
    assert [key.name for key in facets.metadata] == ["team", "stars"]
    assert {repr(count.value) for count in facets.metadata[1].values} == set(map(repr, STARS))
    assert shelved.facets(within=[]) == vindex.Facets()


def test_only_the_commonest_plain_values_are_offered(library):
    described = {"about": "word " * 50, "shape": {"a": 1}}
    rows = [
        {"asset_id": str(n), "path": f"/{n}", "metadata": described | {"take": min(n, 140)}}
        for n in range(150)
    ]
    shelves.fill(library.folder, rows)
    [takes] = library.facets().metadata
    assert len(takes.values) == 100
    assert (takes.values[0].value, takes.values[0].assets) == (140, 10)


def test_speech_is_counted_and_a_few_digits_do_not_match_a_generated_id(library, root):
    (root / "cat.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nhello\n")
    shutil.copy(root / "cat.mp4", root / "space" / "silent copy.mp4")
    quick.with_small_model(library).build(root)
    facets, cat = library.facets(), library.asset(root / "cat.mp4")
    assert (facets.assets, facets.with_speech, facets.with_text) == (3, 1, 0)
    assert [(folder.path, folder.assets) for folder in facets.folders] == [
        (os.fspath(root / "space"), 2)
    ]
    assert library.assets(name=cat.asset_id[:8].upper()) == [cat]
    assert library.assets(name=cat.asset_id[:5]) == []


@pytest.mark.parametrize("wrong", [{"order": "size"}, {"name": 4}, {"state": "lost"}, {"nme": "a"}])
def test_a_wrong_option_is_refused(shelved, wrong):
    with pytest.raises(vindex.VindexError):
        shelved.assets(**wrong)
