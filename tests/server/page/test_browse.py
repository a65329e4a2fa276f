"""Looking through the library in the page."""

import contextlib
import os
import re
import sqlite3

import pytest
from playwright.sync_api import expect

import vindex
from tests.support import quick
from tests.support.programs import ffmpeg

COUNT = 100_000
DATES = ["2023-11-30T23:30:00Z", "2024-05-01T00:10:00Z", "2024-06-15T12:00:00Z", None]
# Every place is within the element, rows and ranges agree, and the keyboard reaches each tile.
LAYOUT_FAULTS = """async () => {
    const { layoutOf } = await import("./static/browse/layout.js");
    let seed = 1;
    const random = (most) => (seed = (seed * 48271) % 2147483647) % most;
    const faults = [];
    for (let round = 0; round < 300; round++) {
        const most = [3, 40, 400000][round % 3];
        const groups = Array.from({ length: 1 + random(9) }, () => ({
            title: round % 2 ? "a month" : undefined, count: 1 + random(most) }));
        const [width, screen] = [100 + random(3000), 300 + random(2000)];
        const layout = layoutOf(groups, width);
        const check = (name, holds) => holds || faults.push([name, groups, width]);
        for (const index of [0, random(layout.count), layout.count - 1]) {
            const { left, top } = layout.place(index);
            const [first, last] = layout.rowAt(top + random(layout.pitch));
            const below = layout.vertical(index, 1);
            check("fits", left + layout.tile <= width + 0.01);
            check("row", first <= index && index <= last && layout.place(last).top === top);
            check("down", last === layout.count - 1 || layout.rowAt(layout.place(below).top)[0] === last + 1);
            check("inverse", Math.abs(layout.depthAt(layout.scrolledAt(top, screen), screen) - top) < 0.01);
        }
        const end = layout.depthAt(layout.drawnHeight - screen, screen) + screen;
        check("end", Math.abs(end - layout.place(layout.count - 1).top - layout.pitch) < 0.01);
    }
    return faults;
}"""  # noqa: E501


@pytest.fixture(scope="module")
def archive(tmp_path_factory, serve, shots):
    """Four real videos, and rows for so many copies of them that there are 100,000 assets."""
    top = tmp_path_factory.mktemp("archive")
    (real := top / os.fsdecode(b"r\xe9el")).mkdir()  # Latin-1, which is not UTF-8
    for number, date in enumerate(DATES):
        recorded = f"-metadata creation_time={date}" if date else ""
        ffmpeg(f"-i {shots['cat']} -c copy {recorded}", real / f"{number}.mp4")
    with vindex.Library(top / "index") as library:
        quick.with_small_model(library).build(real)
    with contextlib.closing(sqlite3.connect(top / "index/index.sqlite")) as database, database:
        contents = [row[0] for row in database.execute("SELECT content FROM assets ORDER BY path")]
        database.executemany(
            "INSERT INTO assets (asset_id, path, path_key, content, offline) "
            "VALUES (:path, :path, :path, :content, 1)",
            (
                {"path": bytes(top / f"vault/{n // 50_000}/{n:06}.mp4"), "content": contents[n % 4]}
                for n in range(COUNT - len(DATES))
            ),
        )
    with serve(top / "index") as client:
        yield client


def test_the_layout_holds_for_any_months_and_width(page):
    page.goto("/openapi.json")
    assert page.evaluate(LAYOUT_FAULTS) == []


def test_a_hundred_thousand_assets_need_few_elements_and_requests(phone, archive):
    page, asked = phone, []
    page.on("request", lambda request: "/api/assets?" in request.url and asked.append(request.url))
    page.goto(f"{archive.base_url}?view=browse&order=path")
    expect(page.locator(".heading")).to_contain_text("100,000 videos")
    page.locator(".card .open").first.press("End")
    last = page.get_by_role("button", name="099995.mp4")
    expect(last).to_be_focused()
    expect(last).to_be_in_viewport(ratio=1)
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("button", name="099993.mp4")).to_be_focused()
    # Firefox's limit, on a screen of three device pixels to one.
    assert page.evaluate("document.documentElement.scrollHeight") < 17_000_000 / 3
    page.evaluate("scrollTo(0, (document.documentElement.scrollHeight - innerHeight) / 2)")
    expect(page.get_by_role("button", name="049994.mp4")).to_be_in_viewport()
    assert page.locator("*").count() < 800
    assert len(asked) < 8
    page.get_by_role("link", name="Library").click()
    page.go_back()
    expect(page.get_by_role("button", name="049994.mp4")).to_be_in_viewport()
    page.set_viewport_size({"width": 1280, "height": 700})
    expect(page.get_by_role("button", name="049994.mp4")).to_be_in_viewport()


def test_back_returns_to_the_same_tile_and_folder_whatever_the_layout(page, archive):
    def more_folders(route):
        facets = route.fetch().json()
        folders = [{"path": f"/elsewhere/{number}", "assets": 1} for number in range(40)]
        route.fulfill(json=facets | {"folders": folders})

    page.route("**/api/facets?", more_folders)
    page.goto(f"{archive.base_url}?view=browse&order=path")
    page.get_by_role("button", name="28 more").click()
    (folder := page.get_by_role("link", name="39 1")).click()
    page.go_back()
    expect(folder).to_be_focused()
    page.locator(".card .open").first.press("End")
    tile = page.get_by_role("button", name="099994.mp4")
    tile.press("Enter")
    page.get_by_label("Previous moment").click()
    page.go_back()
    expect(tile := page.get_by_role("button", name="099993.mp4")).to_be_focused()
    tile.press("m")
    page.get_by_role("button", name="Filters").click()
    page.go_back()
    expect(tile).to_be_focused()
    expect(tile).to_be_in_viewport()


def test_browsing_by_date_folder_and_name(browser, archive):
    with browser.new_context(timezone_id="Pacific/Auckland", locale="en-US") as context:
        page = context.new_page()
        page.goto(f"{archive.base_url}?view=browse")
        expect(page.locator(".wall h2")).to_have_text("June 2024 25,000 videos")
        page.get_by_label("Go to a month").select_option(label="November 2023")
        heading = page.get_by_role("heading", name="November 2023")
        expect(heading).to_be_in_viewport()
        expect(page.locator("[aria-posinset='50000']")).to_contain_text("May 1, 2024")
        expect(page.locator("[aria-posinset='50001']")).to_contain_text("Nov 30, 2023")
        page.locator(".folders a").first.click()
        expect(page.locator(".card b")).to_have_text(["2.mp4", "1.mp4", "0.mp4", "3.mp4"])
        page.get_by_role("link", name="All videos").click()
        page.get_by_role("link", name="vault 99,996").click()
        page.get_by_role("link", name="1 49,996").click()
        page.get_by_label("Find by name").fill("05000")
        expect(page.locator(".card")).to_have_count(10)
        page.get_by_label("Find by name").fill("")
        page.locator(".trail").get_by_role("link", name="vault").click()
        page.get_by_role("button", name="Filters").click()
        page.get_by_role("button", name="2024 49,998").click()
        page.get_by_role("button", name="May 2024 24,999").click()
        expect(page.locator(".chip")).to_have_text(["vault", "May 2024"])
        expect(page.locator(".wall h2")).to_have_text("May 2024 24,999 videos")


def test_a_picture_scrubs_and_a_video_can_be_searched_within(page):
    page.goto("/?view=browse&order=path")
    picture = page.locator(".card", has_text="film.webm").locator(".picture")
    expect(picture.locator(".stored")).to_be_visible()
    seen = set()
    for share in (0.1, 0.4, 0.9):
        with page.expect_response("**/api/pictures/films*") as answer:
            picture.hover(position={"x": picture.bounding_box()["width"] * share, "y": 70})
        expect(picture.locator(".badge.left")).to_contain_text(f"0:{int(12 * share):02}")
        expect(picture.locator(".scrubbed")).to_be_visible()
        seen.add(answer.value.headers["etag"])
    assert len(seen) == 3
    picture.click()
    page.locator("#player").get_by_role("searchbox").fill("a rocket on a launch pad")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_text("In film.webm")
    expect(page.locator(".card")).to_have_text([re.compile(r"film\.webm.*0:03\.3")])


def test_a_file_that_failed_says_why_and_a_page_that_failed_can_be_asked_for_again(page):
    page.route("**/api/assets?*", lambda route: route.fulfill(status=500, body="no"), times=1)
    page.goto("/?view=browse")
    expect(page.locator("main")).to_contain_text("status 500")
    page.get_by_role("button", name="Try again").click()
    page.get_by_role("button", name="broken.mp4").click()
    expect(page.locator("#toast")).to_contain_text("the file is empty")
