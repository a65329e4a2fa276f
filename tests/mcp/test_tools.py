from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image

from tests.mcp.conftest import LINES, SECRET

ROCKET = {"query": "a rocket on a launch pad", "within": ["film"]}
SPAN = {"asset_id": "film", "start": 1, "end": 2}


def tile(sheet, number):
    """One picture of a contact sheet's first row."""
    return sheet.crop((332 * number + 6, 26, 332 * number + 326, 206))


def look_alike(first, second):
    small = [np.array(it.resize((16, 9), Image.Resampling.BOX), float) for it in (first, second)]
    return np.abs(small[0] - small[1]).mean() < 6


def test_the_tools_are_described_and_none_can_change_an_asset(assistant):
    tools = assistant.tools()
    writing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writing == {"keep_moments", "export"}
    reading = {"search", "look", "topics", "list_assets", "read_transcript", "read_collections"}
    assert tools.keys() - writing == reading
    for tool in tools.values():
        assert tool.description
        assert all(field["description"] for field in tool.input_schema["properties"].values())


def test_search_gives_the_apis_hits_and_a_sheet_that_shows_them(assistant, server):
    answer = assistant("search", **ROCKET, said=None, k=None)
    [hit] = answer["hits"]
    [expected] = server.post("/api/search", json=ROCKET).json()["hits"]
    same = ("asset_id", "start", "end", "peak", "score", "matched")
    assert hit == {"number": 1, "file": "film.mp4"} | {name: expected[name] for name in same}
    assert "guesses" not in answer
    frame = assistant("look", asset_id="film", start=hit["peak"])["picture"]
    assert look_alike(tile(answer["picture"], 0), frame)
    assert assistant("search", **ROCKET, sheet=False)["picture"] is None


def test_guesses_are_never_given_as_hits(assistant):
    answer = assistant("search", query="a penguin plays the tuba")
    assert answer["hits"] == []
    assert "probably wrong" in answer["note"]
    assert max(guess["score"] for guess in answer["guesses"]) < 0.5
    assert answer["picture"]
    nothing = assistant("search", query="a rocket", within=[])
    assert (nothing["hits"], nothing["picture"]) == ([], None)


def test_search_takes_every_kind_of_condition(assistant):
    conditions = {"with": ["smoke"], "without": ["a dog"], "then": ["a cup"], "like": [SPAN]}
    parts = assistant("search", **ROCKET, **conditions, sheet=False)["read_as"]
    assert {(part["role"], part["text"]) for part in parts} >= {
        ("find", "film@1.0-2.0"),
        ("with", "smoke"),
        ("without", "a dog"),
        ("then", "a cup"),
    }
    [hit] = assistant("search", said="quarterly results", sheet=False)["hits"]
    assert (hit["matched"], hit["words"]) == ("speech", LINES[2])


def test_look_shows_the_frames_at_the_times_that_it_names(assistant):
    answer = assistant("look", asset_id="film", start=0, end=12, frames=3)
    assert answer["times"] == [2, 6, 10]
    assert "note" not in answer
    frames = [assistant("look", asset_id="film", start=time)["picture"] for time in (2, 6, 10)]
    alike = [[look_alike(tile(answer["picture"], n), frame) for frame in frames] for n in range(3)]
    assert alike == np.eye(3, dtype=bool).tolist()


def test_look_says_when_stored_pictures_stand_in_for_a_missing_file(assistant):
    assert "not the frames" in assistant("look", asset_id="gone", start=0, end=2)["note"]
    assert "gone.mp4" in assistant.refusal("look", asset_id="gone", start=1)


def test_topics_are_the_apis_and_come_with_a_sheet(assistant, server):
    answer = assistant("topics", k=2, offset=1)
    expected = server.get("/api/topics?k=2&offset=1").json()["topics"]
    assert [(topic["number"], topic["label"]) for topic in answer["topics"]] == [
        (2, expected[0]["label"]),
        (3, expected[1]["label"]),
    ]
    assert answer["picture"].width == 2 * 332


def test_assets_come_in_pages_with_the_values_to_filter_by(assistant, top):
    first = assistant("list_assets", limit=3)
    rest = assistant("list_assets", limit=3, offset=first["next_offset"])
    assert len({asset["asset_id"] for asset in first["assets"] + rest["assets"]}) == 4
    assert "next_offset" not in rest
    assert set(first["summary"]["metadata"]["team"]) == {"news", SECRET}
    news = str(top / "footage" / "news")
    assert first["summary"]["folders"][news] == 2
    film, gone = assistant("list_assets", folder=news)["assets"]
    assert film["metadata"] == {"team": "news"}
    assert len(str(gone)) < 1000


def test_a_transcript_is_read_in_parts(assistant):
    first = assistant("read_transcript", asset_id="film", start=4, limit=1)
    assert (first["lines"], first["next_offset"]) == ([[6, 6.9, LINES[1]]], 1)
    assert assistant("read_transcript", asset_id="film", end=6)["lines"] == [[3, 3.9, LINES[0]]]
    assert "No transcript" in assistant("read_transcript", asset_id="gone")["note"]


def test_kept_hits_move_onto_cuts_and_chosen_times_stay(assistant, server, top):
    [seen] = assistant("search", **ROCKET, sheet=False)["hits"]
    [heard] = assistant("search", said="quarterly results", sheet=False)["hits"]
    assistant("keep_moments", collection="Launch", moments=[seen | {"note": "opening"}, heard])
    assert assistant("keep_moments", collection="launch", moments=[SPAN])["count"] == 3
    [number] = [it["id"] for it in server.get("/api/collections").json() if it["name"] == "Launch"]
    selects = server.get(f"/api/collections/{number}").json()["selects"]
    assert [(select["exact"], select["note"], select["said"]) for select in selects] == [
        (True, "opening", None),
        (True, "", LINES[2]),
        (False, "", None),
    ]
    assert {"name": "Launch", "count": 3} in assistant("read_collections")["collections"]
    assert assistant("read_collections", name="Launch")["moments"][2] == {"file": "film.mp4"} | SPAN
    answer = assistant("export", collection="Launch", name="Launch cut", format="edl")
    file = top / "exports" / "Launch cut.edl"
    assert answer["files"] == [str(file)]
    assert "00:00:03:08 00:00:06:17" in file.read_text()


def test_a_wrong_moment_leaves_no_collection_behind(assistant):
    moments = [SPAN, SPAN | {"end": 99}]
    assert "Moment 2" in assistant.refusal("keep_moments", collection="Wrong", moments=moments)
    moments = [SPAN, SPAN | {"asset_id": "nobody"}]
    assert "'nobody'" in assistant.refusal("keep_moments", collection="Wrong", moments=moments)
    assert "Wrong" not in str(assistant("read_collections"))


def test_video_is_exported_as_one_file_or_as_clips(assistant, top):
    options = {"moments": [SPAN, SPAN], "name": "Reel", "clip_seconds": 0.4}
    [reel] = assistant("export", format="mp4", **options)["files"]
    with av.open(reel) as video:
        assert len(list(video.decode(video=0))) == 20
    clips = assistant("export", format="clips", **options)["files"]
    assert clips == sorted(map(str, (top / "exports" / "Reel").iterdir()))
    assert len(clips) == 2


def test_of_two_exports_to_one_name_at_once_one_is_refused(assistant):
    def export(_):
        return assistant.result("export", moments=[SPAN], name="प्रक्षेपण", format="mp4").is_error

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(export, range(2))) == [False, True]


def test_a_select_that_has_lost_its_footage_has_no_times_to_hand_back(assistant, server):
    number = server.post("/api/collections", json={"name": "Old"}).json()["id"]
    server.post(f"/api/collections/{number}/selects", json={"selects": [SPAN | {"digest": "0a"}]})
    [lost] = assistant("read_collections", name="Old")["moments"]
    assert lost["problem"] == "replaced"
    assert "start" not in lost


def test_an_export_stays_in_its_folder_and_replaces_nothing(assistant, top):
    (exports := top / "exports").mkdir(exist_ok=True)
    (exports / "mine.csv").write_text("mine")
    (exports / "link").symlink_to(top / "footage")
    (exports / "dangling.csv").symlink_to(top / "outside.csv")
    before = sorted(top.rglob("*"))
    for name in (
        "../out",
        str(top / "out"),
        "link/out",
        "..",
        "a\0",
        "a\\b",
        "C:out",
        "",
        "a" * 61,
    ):
        assert "name may have" in assistant.refusal(
            "export", moments=[SPAN], name=name, format="csv"
        )
    for name, kind in (("mine", "csv"), ("link", "clips"), ("dangling", "csv")):
        assert "exists already" in assistant.refusal(
            "export", moments=[SPAN], name=name, format=kind
        )
    for kind in ("mp4", "clips"):
        gone = [SPAN | {"asset_id": "gone"}]
        assert "gone.mp4" in assistant.refusal("export", moments=gone, name="Failed", format=kind)
    assert sorted(top.rglob("*")) == before
    assert (exports / "mine.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("search", {}, "at least one of query"),
        ("search", {"query": "a cat", "wehre": {}}, "no argument called wehre"),
        ("search", {"query": "a cat", "k": 500}, "k: Input should be less than or equal to 24"),
        ("search", {"query": "a cat", "recorded_from": "May"}, "a date such as"),
        ("search", {"like": [{"asset_id": "film"}]}, "like.0.start: Field required"),
        ("look", SPAN | {"end": 99}, "end must be a number from 0 to 12"),
        ("look", SPAN | {"asset_id": "film.mp4"}, "no asset with the id 'film.mp4'"),
        ("export", {"name": "a", "format": "csv"}, "either moments or a collection"),
        ("export", {"name": "a", "format": "mp4", "moments": [SPAN] * 3601}, "60 minutes"),
        ("remove", {}, "no tool called remove"),
    ],
)
def test_a_wrong_call_is_told_what_to_change(assistant, tool, arguments, message):
    assert message in assistant.refusal(tool, **arguments)
