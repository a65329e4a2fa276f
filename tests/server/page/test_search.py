"""Searching in the page."""

import base64
import re
import shutil

import pytest
from playwright.sync_api import expect

import vindex
from tests.support import quick
from tests.support.features import Footage
from tests.support.programs import wait_for
from vindex.media import STILLS

ROCKET = "/?query=a+rocket+on+a+launch+pad"
DROP = """data => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "dropped.jpg"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def many(tmp_path_factory, serve, looks, shots):
    """Thirty cats and thirty rockets as features alone, and a cup of coffee that is offline."""
    top = tmp_path_factory.mktemp("many")
    footage = Footage(looks, top / "features")
    for number in range(30):
        footage.save(f"c{number}", ("cat", 4))
        footage.save(f"r{number}", ("rocket", 4))
    (top / "drive").mkdir()
    shutil.copy(shots["coffee"], top / "drive/cup.mp4")
    with vindex.Library(top / "index") as library:
        quick.with_small_model(library).import_features(footage.folder, fps=1)
        library.build(top / "drive")
        (top / "drive").rename(top / "unplugged")
        library.build(top / "drive")
    with serve(top / "index") as client:
        yield client


def hold(page, url, count):
    """The first requests. A route with `times` would let them go when it expires."""
    held = []
    page.route(url, lambda route: held.append(route) if len(held) < count else route.continue_())
    return held


def test_a_hit_shows_its_stored_picture_while_the_sharp_one_is_awaited(page):
    held = hold(page, "**/api/thumbnails/**", 2)
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Find the moment")
    page.keyboard.type("a rocket on a launch pad\n")
    expect(page.locator("h1")).to_have_text("2 moments")
    assert "query=a+rocket" in page.url
    picture = page.locator(".card .picture").first
    expect(picture.locator(".stored")).not_to_have_js_property("naturalWidth", 0)
    expect(picture.locator(".sharp")).to_have_count(0)
    wait_for(lambda: page.title() and len(held) == 2)  # Routes run only during calls to the page.
    for route in held:
        route.continue_()
    expect(picture.locator(".sharp")).to_have_js_property("naturalWidth", 320)


def test_offline_footage_is_marked_and_can_still_be_recognised(page, many):
    page.goto(f"{many.base_url}?query=a+cup+of+coffee")
    expect(page.locator(".card")).to_have_text([re.compile("offline.*cup.mp4")])
    expect(page.locator(".card .stored")).not_to_have_js_property("naturalWidth", 0)


def test_each_picture_keeps_its_own_results_through_back_and_a_reload(page):
    page.goto("/")
    page.locator("#query").wait_for()
    page.evaluate(DROP, base64.b64encode((STILLS / "coffee.jpg").read_bytes()).decode())
    expect(page.locator("h1")).to_have_text("2 moments")
    page.locator("input[type=file]").set_input_files(STILLS / "galaxies.jpg")
    expect(page.locator(".example")).to_have_text("galaxies.jpg")
    expect(page.locator(".card").first).to_contain_text("onerror")
    for move in (page.go_back, page.reload):
        move()
        expect(page.locator(".example")).to_have_text("dropped.jpg")
        expect(page.locator(".example img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.locator(".card")).to_have_text([re.compile(r"film\.webm|dnxhr")] * 2)
    page.goto("/?picture=of-another-browser")
    expect(page.locator("main")).to_contain_text("Choose the picture again")
    page.locator("input[type=file]").set_input_files(__file__)
    expect(page.locator("main")).to_contain_text(re.compile("did not work.*picture"))


def test_an_example_is_shown_for_as_long_as_it_is_in_force(page):
    page.goto(ROCKET)
    page.locator(".card .open", has_text="film.webm").press("m")
    expect(page.locator(".example")).to_contain_text("film.webm, 0:03.3 – 0:06.7")  # noqa: RUF001
    expect(page.locator(".card")).to_have_text([re.compile("dnxhr")])
    expect(page.locator("#query")).to_have_value("a rocket on a launch pad")
    page.go_back()
    expect(page.locator(".card .open", has_text="film.webm")).to_be_focused()
    page.go_forward()
    page.get_by_label("Stop searching by this example").click()
    expect(page.locator("h1")).to_have_text("2 moments")
    expect(page.locator(".example")).to_have_count(0)
    with page.expect_request("**/api/search") as asked:
        page.locator(".card", has_text="dnxhr").get_by_label("Less like this").click()
    assert [moment["asset_id"] for moment in asked.value.post_data_json["unlike"]] == ["master"]
    expect(page.locator(".reading")).to_contain_text(re.compile(r"Less like.*dnxhr\.mxf"))
    expect(page.locator("h1")).to_have_text("No match")


def test_the_reading_of_a_query_is_shown_and_can_be_changed(page):
    chips, box = page.locator(".reading .chip"), page.locator("#query")
    page.goto("/?query=a+wide+shot+of+a+cat+without+a+red+hat+and+then+a+rocket")
    expect(chips).to_have_text([re.compile(role) for role in ("Find", "wide", "Without", "Then")])
    page.get_by_label("Then", exact=True).fill("a cup of coffee")
    page.keyboard.press("Enter")
    expect(box).to_have_value('a cat wide shot -"a red hat" and then a cup of coffee')
    expect(page.locator(".view")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_label("Without", exact=True)).to_have_value("a red hat")
    page.get_by_label("Remove wide").click()
    expect(chips).to_have_count(3)
    page.get_by_role("button", name="Take as one phrase").click()
    expect(chips).to_have_count(0)


def test_a_card_shows_its_peak_and_similar_shots_can_be_folded(page, site):
    hits = site.get("/api/search", params={"query": "a rocket on a launch pad"}).json()["hits"]
    with page.expect_request(f"**/api/thumbnails/*time={hits[0]['peak']:.2f}&*"):
        page.goto(ROCKET)
    page.get_by_role("switch", name="Fold similar shots").check()
    expect(page.locator("h1")).to_have_text("1 moment")


def test_the_home_page_offers_topics_and_the_same_total_as_browse(page, site):
    [topic, *_] = site.get("/api/topics?k=12").json()["topics"]
    page.goto("/?view=browse")
    expect(total := page.locator(".browse .heading p")).to_contain_text("·")
    length = total.text_content().split(" · ")[1]
    page.get_by_role("link", name="vindex").click()
    expect(page.locator(".welcome")).to_contain_text(f"{length} in all")
    page.get_by_role("list", name="Topics").get_by_role("link").first.click()
    expect(page.locator("#query")).to_have_value(topic["label"])
    expect(page.locator(".sure .card").first).to_be_visible()


def test_an_open_moment_has_a_url_and_back_closes_it_on_its_tile(page):
    searches, player, cards = [], page.locator("#player"), page.locator(".card .open")
    page.on("request", lambda request: "/api/search" in request.url and searches.append(request))
    page.goto(ROCKET)
    cards.first.click()
    page.get_by_label("Next moment").click()
    name = cards.last.locator("b").text_content()
    expect(player.get_by_role("heading")).to_have_text(name)
    link = page.url
    page.go_back()
    expect(player).to_have_count(0)
    expect(cards.last).to_be_focused()
    assert len(searches) == 1
    page.goto(link)
    expect(player.get_by_role("heading")).to_have_text(name)
    expect(page.get_by_label("Previous moment")).to_be_visible()
    page.get_by_label("Close", exact=True).click()
    expect(page).to_have_url(re.compile(r"launch\+pad$"))


def test_pictures_return_after_an_outage(page, brisk_polling):
    page.route(re.compile("/api/(pictures|thumbnails)/"), lambda route: route.abort())
    page.goto(ROCKET)
    expect(page.locator(".card .picture > .icon")).to_have_count(2)
    page.unroute_all()
    expect(page.locator(".card .sharp")).to_have_count(2)


def test_more_and_weaker_hits_keep_the_keyboards_place_and_survive_back(page, many):
    sure, weaker = page.locator(".sure .open"), page.locator(".weaker .open")
    page.goto(f"{many.base_url}?query=a+cat")
    expect(sure).to_have_count(24)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(sure).to_have_count(30)
    expect(sure.nth(24)).to_be_focused()
    expect(weaker).to_have_count(0)
    page.get_by_role("button", name="Show weaker matches").press("Enter")
    expect(weaker.first).to_be_focused()
    page.get_by_role("button", name="Show more weaker matches").press("Enter")
    expect(weaker).to_have_count(31)
    names = page.locator(".card b").all_text_contents()
    assert len(set(names)) == 61
    assert {name[0] for name in names[:30]} == {"c"}
    weaker.first.press("ArrowUp")
    expect(sure.nth(27)).to_be_focused()  # There are three columns.
    scrolled = page.evaluate("scrollY")
    assert scrolled > 1000
    page.get_by_role("link", name="Library").click()
    page.go_back()
    expect(page.locator(".card b")).to_have_text(names)
    assert page.evaluate("scrollY") == scrolled
    expect(sure.nth(27)).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("a dog")
    assert page.evaluate("scrollY") == scrolled
    # With the panel open there are fewer columns, and the same tile is much further down.
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Filters").click()
    page.go_back()
    expect(sure.nth(27)).to_be_focused()
    expect(sure.nth(27)).to_be_in_viewport(ratio=1)


def test_more_hits_neither_repeat_nor_skip_when_the_library_changes(page, many, brisk_polling):
    names = page.locator(".sure .card b")
    page.goto(f"{many.base_url}?query=a+rocket+on+a+launch+pad")
    expect(names).to_have_count(24)
    many.delete(f"/api/assets/{names.first.text_content()}").raise_for_status()
    page.get_by_role("button", name="Show more").press("Enter")
    expect(names).to_have_count(30)
    assert len(set(names.all_text_contents())) == 30
    names.first.click()
    expect(page.locator("#player")).to_contain_text("That video is no longer in the library.")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Show the new results").click()
    expect(names).to_have_count(29)


def test_no_match_says_why(page, many):
    for address, title, cause in [
        ("/?query=a+football+match+in+a+stadium", "No match", "what the camera sees"),
        ("/?query=galaxies&where=project%3Dspring", "No match", "the 1 video that the filters"),
        ("/?query=a+cat&where=project%3Dwinter", "The filters allow no video", "Clear the filters"),
        ("/?said=zebra", "No match", "words were not found"),
        ("/?said=quarterly&within=master", "No speech to search", "that the filters allow"),
        (f"{many.base_url}?said=quarterly", "No speech to search", "No video has subtitles"),
        ("/?shown=quarterly", "No text to search", "--text"),
        ("/?query=a+cat&recorded_from=soon", "That did not work", "The first date must be a"),
        ("/?query=a+cat&min_duration=-1", "That did not work", "The shortest length must be"),
        ("/?like=54a9@0-1", "That did not work", "no longer in the library"),
    ]:
        page.goto(address)
        expect(page.locator("h1")).to_have_text(title)
        expect(page.locator(".notice")).to_contain_text(cause)
        expect(page.locator(".sure .card")).to_have_count(0)
        if "football" in address:
            expect(page.locator(".weaker .card")).to_have_count(3)
            page.locator(".weaker .open").first.click()
            expect(page.locator("#player .guess")).to_have_text("Weaker match")


def test_a_hit_says_where_its_words_were_found(page):
    page.goto("/?query=quarterly+result")
    hit = page.locator(".card", has_text="Speech")
    expect(hit).to_contain_text("<b>quarterly results")
    expect(hit.locator("mark")).to_have_text(["quarterly", "results"])
    page.goto("/?query=spring")
    expect(page.locator(".card", has_text="Name or metadata").locator("mark")).to_have_text(
        "spring"
    )


def test_filters_are_offered_and_shown_as_chips_while_they_apply(page, site):
    page.goto(ROCKET)
    page.get_by_role("button", name="Filters").click()
    page.locator("#query").fill("not yet sent")
    page.get_by_role("button", name="spring 1").click()
    expect(page.get_by_role("button", name="spring 1", pressed=True)).to_be_focused()
    expect(page.locator("#query")).to_have_value("not yet sent")
    expect(page.locator(".card")).to_have_text([re.compile(r"film\.webm")])
    page.get_by_label("At most (s)").fill("1")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#filters")).to_have_count(0)
    expect(page.locator(".chip")).to_have_text(["project: spring", "At most 1 s long"])
    expect(page.locator("h1")).to_have_text("The filters allow no video")
    page.get_by_label("Remove the filter 1").click()
    expect(page.locator(".card")).to_have_count(1)
    page.get_by_label("Remove the filter project=spring").click()
    expect(page.locator(".card")).to_have_count(2)
    # This name and value hold both markup and equals signs.
    page.get_by_role("button", name="Filters").click()
    page.locator("#filters").get_by_role("button", name=site.hostile).click()
    expect(page.locator(".chip")).to_have_text([f"{site.hostile}: {site.hostile}"])
    expect(page.locator("#filters .heading")).to_contain_text("1 video")
    assert page.locator("img[src=x]").count() == 0


def test_filter_fields_take_bounds_relative_folders_and_long_numbers(page, site):
    chips, names = page.locator(".chip"), page.locator(".card b")
    metadata = {"rating": 4, "serial": 1234567890123456789}
    site.patch("/api/assets/master", json={"metadata": metadata}).raise_for_status()
    page.goto("/?view=browse&name=DNX+hr")
    page.get_by_role("button", name="Filters").click()
    page.get_by_label("At least (s)").fill("1")
    page.get_by_role("button", name="1234567890123456789 1").click(delay=300)
    expect(chips).to_have_text(["Name: DNX hr", "At least 1 s long", "serial: 1234567890123456789"])
    expect(page.locator(".browse")).to_have_attribute("aria-busy", "false")
    expect(names).to_have_text(["dnxhr.mxf"])
    page.get_by_role("button", name="Clear all").click()
    for label, text in [("A folder's path", "footage/"), ("Metadata as name=value", "rating >= 4")]:
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
        expect(chips.last).to_contain_text(text[:6])
    expect(chips).to_have_text(["footage", "rating ≥ 4"])
    expect(names).to_have_text(["dnxhr.mxf"])
    site.patch("/api/assets/master", json={"metadata": {}})


def test_a_slow_answer_never_shows_under_a_later_search(page, brisk_polling):
    held = hold(page, "**/api/search", 1)
    with page.expect_request("**/api/search"):
        page.goto(ROCKET)
    page.locator("#query").fill("galaxies in deep space")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("1 moment")
    held[0].continue_()
    with page.expect_response("**/api/collections"):
        pass
    expect(page.locator("h1")).to_have_text("1 moment")


def test_every_view_fits_a_phone(phone):
    for address, ready in [
        ("/?view=browse", ".card"),
        ("/?view=library", "tbody tr"),
        ("/?view=collections", "h1"),
        ("/?like=master&start=4&end=5&where=project%3Dspring", ".card"),
        (ROCKET, ".card"),
    ]:
        phone.goto(address)
        phone.locator(ready).first.wait_for()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 320, address
    assert phone.locator("#query").bounding_box()["width"] > 140
    phone.get_by_role("button", name="Filters").click()
    picture = phone.locator(".card .picture").first.bounding_box()
    assert phone.locator("#filters").bounding_box()["y"] > picture["y"] + picture["height"]
