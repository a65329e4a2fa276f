"""Collections in the page."""

import json
import re
import shutil
from pathlib import Path

import av
import pytest
from playwright.sync_api import expect

from tests.support import quick
from tests.support.player import Editor

ROCKET = "/?query=a+rocket+on+a+launch+pad"
HELD = "localStorage.getItem('vindex-selects')"


@pytest.fixture(autouse=True)
def no_collections(site):
    for summary in site.get("/api/collections").json():
        site.delete(f"/api/collections/{summary['id']}")


def collection(client, name, *spans, exact=True):
    made = client.post("/api/collections", json={"name": name}).json()["id"]
    selects = [
        {"asset_id": asset_id, "start": start, "end": end, "exact": exact}
        for asset_id, start, end in spans
    ]
    client.post(f"/api/collections/{made}/selects", json={"selects": selects}).raise_for_status()
    return f"{client.base_url}?view=collections&id={made}"


def kept(client, *keys):
    return {
        summary["name"]: [
            [select[key] for key in keys]
            for select in client.get(f"/api/collections/{summary['id']}").json()["selects"]
        ]
        for summary in client.get("/api/collections").json()
    }


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").press("Enter")
    return Path(download.value.path()).read_text()


def test_from_a_sentence_to_a_timeline_by_keyboard(page):
    page.goto(ROCKET)
    expect(page.locator(".card")).to_have_count(2)
    for key in ("/", "ArrowDown", "s", "s", "ArrowRight", "s"):
        page.keyboard.press(key)
    page.get_by_role("link", name="Selects 2").press("Enter")
    page.get_by_label("Format").select_option("edl")
    page.get_by_label("Path on the server").fill("/nowhere/東京")
    page.get_by_role("button", name="Export").press("Enter")
    expect(page.locator(".export")).to_contain_text("both paths")
    page.get_by_label("Path on your machine").fill("Z:")
    assert "10:00:03:08 10:00:06:17" in exported(page)
    expect(page.locator(".export")).to_contain_text("/nowhere/東京: this mapping changed")
    page.reload()
    expect(page.get_by_label("Path on your machine")).to_have_value("Z:")
    page.get_by_label("Format").select_option(label="DaVinci Resolve (XML)")
    assert "premiereTrackType" not in exported(page)


def test_new_selects_go_to_the_chosen_collection(page, site):
    collection(site, "Taken")
    page.goto("/?view=collections")
    for name in ("taken", site.hostile):
        page.get_by_label("Name of a new collection").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text(re.compile("taken", re.I))
    expect(page.get_by_label("Name", exact=True)).to_have_value(site.hostile)
    page.goto(ROCKET)
    for name, count in ((site.hostile, "1 select"), ("Taken", "1 select")):
        page.get_by_role("combobox", name="Add to").select_option(label=name)
        page.locator(".card", has_text="dnxhr").get_by_label("Add to collection").click()
        expect(page.locator("#toast")).to_have_text(f"Added to {name}, which has {count}.")
    page.get_by_label("Remove from Taken").click()
    expect(page.locator(".kept")).to_have_count(0)
    assert kept(site, "asset_id") == {"Taken": [], site.hostile: [["master"]]}
    assert page.locator("img[src=x]").count() == 0


def test_order_notes_and_points_are_shared_with_another_tab(page, context, site, brisk_polling):
    address = collection(site, "Cut", ("films/1", 1, 2), ("master", 4, 6), ("films/1", 8, 9))
    other = context.new_page()
    for tab in (page, other):
        tab.goto(address)
    rows = page.locator(".selects li")
    other.get_by_label("Note", exact=True).last.fill("half a th")
    rows.first.get_by_label("Move down").press("Enter")
    expect(rows.nth(1)).to_contain_text("00:00:01:00")
    expect(rows.nth(1).get_by_label("Move down")).to_be_focused()
    rows.first.get_by_label("Note").fill(site.hostile)
    page.keyboard.press("Enter")
    expect(other.get_by_label("Note", exact=True).first).to_have_value(site.hostile)
    other.keyboard.type("ought\n")
    expect(rows.last.get_by_label("Note")).to_have_value("half a thought")

    rows.last.locator(".grip").drag_to(rows.first)
    expect(rows.first).to_contain_text("00:00:08:00")
    rows.first.get_by_label("Remove").click()
    expect(rows).to_have_count(2)
    page.mouse.down(click_count=2)  # A double-click's second click lands on the next row.
    page.mouse.up(click_count=2)
    expect(page.locator("#toast")).to_contain_text("Removed film.webm, 0:08.0")
    page.get_by_role("button", name="Undo").click()
    expect(rows.first.get_by_label("Note")).to_have_value("half a thought")
    assert kept(site, "start", "note")["Cut"] == [[8, "half a thought"], [4, site.hostile], [1, ""]]

    page.once("dialog", lambda question: question.accept())
    page.get_by_label("Delete the collection").click()
    expect(other.locator("h1")).to_have_text("There is no such collection")


def test_a_select_is_trimmed_in_the_player(page, site):
    page.goto(collection(site, "Cut", ("films/1", 1, 2)))
    page.get_by_label("Play and trim").click()
    page.locator("#player .strip").wait_for()
    for key in ("Shift+O", "ArrowRight", "o"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Save points").click()
    expect(page.locator(".selects li")).to_contain_text("00:00:02:01")
    expect(page.get_by_label("Play and trim")).to_be_focused()
    assert kept(site, "start", "end", "exact")["Cut"] == [pytest.approx([1, 2.04, False])]


def test_two_tabs_each_save_only_their_own_point(page, context, site):
    address = collection(site, "Cut", ("films/1", 1, 2), exact=False)
    editors = [Editor(tab, site) for tab in (page, context.new_page())]
    for editor in editors:
        editor.page.goto(address)
        editor.open()
    editors[1].page.route("**/api/collections", lambda route: route.abort())  # It stays unaware.
    for editor, keys in zip(editors, [("ArrowRight", "o"), ("ArrowLeft", "i")], strict=True):
        editor.press(*keys, "s")
        expect(editor.dialog).to_have_count(0)
    assert kept(site, "start", "end")["Cut"] == [pytest.approx([1.92, 2.04])]
    editors[1].open()
    expect(editors[1].button("Reset the points")).to_be_disabled()  # No draft is left.


def test_unsaved_points_outlast_stepping_searching_and_a_reload(page, site):
    editor = Editor(page, site)
    editor.open(("films/1", 1, 1.2), ("films/1", 5, 5.2))
    editor.press("ArrowRight", "o", "n")
    expect(editor.end).to_have_text("00:00:05:05")
    editor.press("p")
    expect(editor.end).to_have_text("00:00:01:06")
    page.get_by_label("Search in this video").fill("a cat")
    page.keyboard.press("Enter")
    expect(editor.dialog).to_have_count(0)
    for move in (page.go_back, page.reload):
        move()
        expect(editor.button("Save points")).to_be_visible()
        expect(editor.end).to_have_text("00:00:01:06")
    assert editor.save()["end"] == pytest.approx(1.24)


def test_a_collection_that_has_just_been_filled_is_not_deleted_unasked(page, site):
    address, questions = collection(site, "Cut"), []
    page.goto(address)
    expect(page.locator(".notice")).to_contain_text("Nothing here yet")
    page.route("**/api/collections", lambda route: route.abort())  # It stays unaware.

    def add():
        selects = {"selects": [{"asset_id": "master", "start": 0, "end": 1}]}
        site.post(f"/api/collections/{address.split('=')[-1]}/selects", json=selects)

    add()
    page.once("dialog", lambda asked: (questions.append(asked.message), add(), asked.accept()))
    page.get_by_label("Delete the collection").click()
    expect(page.locator("#toast")).to_contain_text("so it was not deleted")
    assert "its 1 select" in questions[0]
    assert kept(site, "start") == {"Cut": [[0], [0]]}


def test_a_note_outlasts_its_select(page, site, brisk_polling):
    page.goto(address := collection(site, "Cut", ("films/1", 1, 2)))
    page.get_by_label("Note", exact=True).fill("the best take")
    [[select]] = kept(site, "id")["Cut"]
    site.delete(f"/api/collections/{address.split('=')[-1]}/selects/{select}")
    expect(page.get_by_label("Unsaved text")).to_have_value("the best take")
    expect(page.locator("#toast")).to_have_text("Someone has removed that select.")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".unsaved")).to_have_count(0)


def test_a_collection_plays_straight_through_and_is_saved_as_one_video(page, site):
    spans = ("films/1", 1, 1.4), ("films/1", 11.6, 12), ("master", 4, 4.4)
    page.goto(collection(site, "Cut", *spans, exact=False))
    page.get_by_role("button", name="Play all").click()
    expect(Editor(page, site).position).to_have_value("10:00:04:09")
    page.keyboard.press("Escape")
    page.get_by_label("Format").select_option(label="One video (MP4)")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert download.value.suggested_filename == "Cut.mp4"
    with av.open(str(download.value.path())) as video:
        assert video.duration / av.time_base == pytest.approx(1.2, abs=0.1)


def test_a_note_that_cannot_be_saved_stays_in_its_box(page, site):
    page.goto(collection(site, "Cut", ("films/1", 1, 2)))
    page.route("**/selects/*", lambda route: route.abort(), times=1)
    note = page.get_by_label("Note", exact=True)
    note.fill("the best take")
    note.press("Enter")
    expect(note).to_have_attribute("aria-invalid", "true")
    expect(note).to_have_value("the best take")
    note.press("Enter")
    expect(note).to_have_attribute("aria-invalid", "false")
    assert kept(site, "note") == {"Cut": [["the best take"]]}


def test_a_browsers_selects_are_taken_over_once_and_whole(page, site):
    collection(site, "Selects")
    unusable = {"asset_id": "master", "start": "soon"}
    held = [
        {"asset_id": "master", "start": 4, "end": 5, "exact": False, "score": 0.7},
        unusable,
        {"asset_id": "long gone", "path": "/old/tape.mov", "start": 1, "end": 2, "exact": True},
    ]
    page.goto("/openapi.json")
    page.evaluate("text => localStorage.setItem('vindex-selects', text)", json.dumps(held))
    # The server takes the first that it can, but its answer is lost.
    lost = []

    def lose_one(route):
        answer = route.fetch()
        if answer.ok and not lost:
            lost.append(page.evaluate(HELD))
            return route.abort()
        return route.fulfill(response=answer)

    page.route("**/selects", lose_one)
    page.goto("/")
    expect(page.locator("#toast")).to_contain_text(re.compile("2 selects went.*refused 1 more"))
    assert json.loads(lost[0]) == held
    assert json.loads(page.evaluate(HELD)) == [unusable]
    page.reload()
    page.get_by_role("link", name="Selects 2 2").click()
    expect(page.locator(".selects li").last).to_contain_text(re.compile("removed.*tape.mov"))
    assert kept(site, "asset_id", "exact") == {
        "Selects": [],
        "Selects 2": [["master", False], ["long gone", True]],
    }


def test_dead_selects_are_marked_and_the_others_are_exported(page, serve, library, root, shots):
    shutil.copy(shots["coffee"], root)
    quick.with_small_model(library).build(root)
    cat, coffee, rocket = (asset.asset_id for asset in library.assets())
    with serve(library.folder) as client:
        address = collection(client, "Cut", (cat, 0, 1), (coffee, 0, 1), (rocket, 0, 1))
        client.delete(f"/api/assets/{cat}")
        shutil.copy(shots["galaxies"], root / "coffee.mp4")
        page.goto(address)
        expect(page.locator(".selects .badge")).to_have_text(["removed", "replaced", "1 s"])
        page.get_by_label("Format").select_option("csv")
        assert re.findall(r"\w+\.mp4", exported(page))[:1] == ["rocket.mp4"]
        expect(page.locator(".export .caution")).to_have_text(
            [re.compile("cat.mp4"), re.compile("coffee.mp4")]
        )
        page.get_by_label("Remove").nth(1).click()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".selects .badge")).to_have_text(["removed", "replaced", "1 s"])
        shutil.copy(shots["coffee"], root / "coffee.mp4")
        shutil.rmtree(root / "space")
        page.reload()
        expect(page.locator(".selects .badge")).to_have_text(["removed", "1 s", "offline", "1 s"])
        page.close()
