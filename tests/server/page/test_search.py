"""The web page, in real Chromium."""

import base64
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import vindex
from tests.support.forms import VPX
from vindex.media import STILLS

DROP = """data => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "dropped.jpg"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_from_a_sentence_to_a_timeline_by_keyboard(page):
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Find the moment")
    page.keyboard.type("a rocket on a launch pad\n")
    expect(page.locator(".card")).to_have_count(2)
    expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 320)
    assert "query=a+rocket" in page.url
    for key in ("ArrowDown", "s", "ArrowRight", "s"):
        page.keyboard.press(key)
    page.reload()
    expect(page.locator(".card")).to_have_count(2)
    page.get_by_role("button", name="Selects 2").press("Enter")
    page.get_by_label("Format").select_option("edl")
    page.get_by_label("Path on the server").fill("/nowhere/東京")
    page.get_by_role("button", name="Export").press("Enter")
    expect(page.locator("#export-warnings")).to_contain_text("both paths")
    page.get_by_label("Path on your machine").fill("Z:")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").press("Enter")
    assert "10:00:03:08 10:00:06:17" in Path(download.value.path()).read_text()
    expect(page.locator("#export-warnings")).to_contain_text("/nowhere/東京: this mapping changed")
    page.get_by_label("Format").select_option(label="DaVinci Resolve (XML)")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").press("Enter")
    assert "premiereTrackType" not in Path(download.value.path()).read_text()


@pytest.mark.parametrize(("name", "source"), [("film.webm", "/api/media/"), ("dnxhr.mxf", "blob:")])
def test_the_player_plays_just_the_moment_and_its_points_can_be_moved(page, name, source):
    page.goto("/?query=a+rocket+on+a+launch+pad")
    page.get_by_role("button", name=name).click()
    expect(page.locator("#position")).to_have_text(re.compile(r"0:0[45]"))
    expect(page.locator("#play")).to_contain_text("Play")
    expect(page.locator("#position")).to_have_text(re.compile(r"0:06"))
    assert source in page.locator("video").evaluate("video => video.currentSrc")
    page.keyboard.press("j")  # to where a preview has not been made
    page.keyboard.press("Space")
    expect(page.locator("#position")).to_have_text(re.compile(r"0:02"))
    page.keyboard.press("Space")
    strip = page.locator("#strip")
    strip.click(position={"x": strip.bounding_box()["width"] * 4.51 / 12, "y": 20})
    expect(page.locator("#position")).to_have_text("0:04.5")
    page.keyboard.press("i")
    page.keyboard.press("s")
    assert page.evaluate(
        "JSON.parse(localStorage['vindex-selects']).map((one) => [one.start, one.exact])"
    ) == [[pytest.approx(4.5, abs=0.05), False]]
    page.keyboard.press("m")
    expect(page.locator("main")).to_contain_text("1 moment like the one you chose")


def test_the_player_follows_a_file_whose_clock_does_not_start_at_zero(
    page, serve, studio, tmp_path
):
    path = studio.ffmpeg(f"-i film.y4m {VPX} -output_ts_offset 5", tmp_path / "late.webm")
    with vindex.Library(tmp_path / "index") as library:
        library.add(path)
    with serve(tmp_path / "index") as client:
        page.goto(f"{client.base_url}?query=a+rocket+on+a+launch+pad")
        page.locator(".card .open").click()
        expect(page.locator("#position")).to_have_text(re.compile(r"0:0[45]"))
        expect(page.locator("#play")).to_contain_text("Play")
        source, time = page.locator("video").evaluate("one => [one.currentSrc, one.currentTime]")
    assert "/api/media/" in source
    assert time == pytest.approx(5 + 6.68, abs=0.5)


def test_a_dropped_picture_and_filters_search(page):
    page.goto("/")
    page.evaluate(DROP, base64.b64encode((STILLS / "coffee.jpg").read_bytes()).decode())
    expect(page.locator("main")).to_contain_text("2 moments like dropped.jpg")
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("Metadata").fill("project=spring")
    page.keyboard.press("Enter")
    expect(page.locator(".card")).to_have_text([re.compile(r"film\.webm")])
    page.go_back()
    expect(page.locator(".card")).to_have_count(2)


def test_a_line_of_the_transcript_seeks(page):
    page.goto("/?query=a+cat&where=project%3Dspring")
    page.locator(".card .open").click()
    page.locator("#transcript").get_by_role("button", name="<b>quarterly results").click()
    expect(page.locator("#position")).to_have_text(re.compile(r"0:0[89]"))


def test_html_in_names_and_metadata_stays_text(page, site):
    page.goto("/?query=galaxies+in+deep+space")
    page.get_by_role("button", name=site.hostile).click()
    expect(page.locator("#player-facts")).to_contain_text(f"{site.hostile}: {site.hostile}")
    page.keyboard.press("s")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Library").click()
    expect(page.locator("table")).to_contain_text(site.hostile)
    assert page.locator("img[src=x]").count() == 0


def test_no_match_and_the_library_explain_themselves(page):
    page.goto("/?query=a+football+match+in+a+stadium")
    expect(page.locator("h1")).to_have_text("No match")
    expect(page.locator(".guesses .card")).to_have_count(3)
    page.get_by_role("link", name="Library").click()
    page.get_by_role("button", name="1 failed").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("broken.mp4.*the file is empty")])
    page.get_by_role("button", name="Index", exact=True).click()
    expect(page.locator("main")).to_contain_text("0 indexed, 3 unchanged, 1 failed")


def test_a_token_is_asked_for_and_an_empty_index_says_what_to_do(page, serve, tmp_path):
    with serve(tmp_path / "index", "--token", "open sesame") as client:
        page.goto(str(client.base_url))
        page.get_by_label("Token").fill("open sesame")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("vindex build FOLDER")


def test_a_link_with_a_restricted_token_opens_the_page_for_that_user(page, serve, site):
    with serve(site.index, "--token", "a long enough secret") as client:
        main = {"Authorization": "Bearer a long enough secret"}
        token = client.post("/api/tokens", json={"within": ["master"]}, headers=main).json()
        page.goto(f"{client.base_url}?view=library#token={token['token']}")
        expect(page.locator("tbody tr")).to_have_text([re.compile("dnxhr.mxf")])
        assert "token" not in page.url
        page.goto("about:blank")


def test_a_hit_says_where_its_words_were_found(page):
    page.goto("/?query=quarterly+results")
    expect(page.locator(".card", has_text="in speech")).to_contain_text("<b>quarterly results")
    page.goto("/?query=spring")
    expect(page.locator(".card", has_text="in its name or metadata")).to_contain_text("spring")
    page.goto("/?shown=quarterly")
    expect(page.locator("h1")).to_have_text("No match")
