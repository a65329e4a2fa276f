"""Playing: sound, the keys, what stands beside the picture, and footage that is not as it was."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect

import vindex
from tests.support import numbered
from tests.support.forms import VPX, X264
from tests.support.player import Editor
from tests.support.programs import wait_for

TONE, SILENCE = "-f lavfi -i sine=d=12", "-f lavfi -i anullsrc=d=12"
SOUNDS = {
    "plain.mp4": f"-i film.mp4 {TONE} -map 0:v -map 1 -c:v copy",
    "ac3.mp4": f"-i film.mp4 {TONE} -map 0:v -map 1 -c:v copy -c:a ac3",
    "second.mp4": f"-i film.mp4 {SILENCE} {TONE} -map 0:v -map 1 -map 2 -c:v copy",
}
LISTEN = """video => {
    const context = new AudioContext(), ear = context.createAnalyser();
    context.createMediaElementSource(video).connect(ear);
    window.loudness = () => {
        const samples = new Float32Array(ear.fftSize);
        ear.getFloatTimeDomainData(samples);
        return Math.max(...samples);
    };
}"""
IS_ON_TOP = """control => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
COLOUR = """image => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.drawImage(image, 0, 0, 1, 1);
    return image.naturalWidth ? [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3) : [0, 0, 0];
}"""


@pytest.fixture(scope="module")
def client(serve, studio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    made = SOUNDS | {"late.webm": f"-i film.y4m {VPX} -output_ts_offset 5"}
    with vindex.Library(folder / "index") as library:
        for name, arguments in made.items():
            library.add(studio.ffmpeg(arguments, folder / name), asset_id=name)
        with serve(folder / "index") as served:
            served.library = library
            yield served


@pytest.fixture
def editor(page, client):
    return Editor(page, client)


def source_of(page):
    return page.locator("video").evaluate("video => video.currentSrc")


def open_rocket(page, site, name):
    page.goto("/?query=a+rocket+on+a+launch+pad")
    page.locator(".card .open", has_text=name).click()
    return Editor(page, site)


@pytest.mark.parametrize(("name", "hour"), [("film.webm", "00"), ("dnxhr.mxf", "10")])
def test_a_hit_plays_to_its_last_frame_and_stops(page, site, name, hour):
    editor = open_rocket(page, site, name)
    expect(editor.dialog.get_by_role("img", name="fits the query")).to_have_count(2)
    expect(editor.position).to_have_value(f"{hour}:00:06:16")
    editor.rest()
    expect(editor.end).to_have_text(f"{hour}:00:06:17")
    editor.press("m")
    expect(editor.dialog).to_have_count(0)
    assert "like=" in page.url


def test_a_file_whose_clock_does_not_start_at_zero_plays_as_it_is(editor, page):
    editor.open(("late.webm", 4, 4.2))
    assert "/api/media/" in source_of(page)
    assert page.locator("video").evaluate("video => video.currentTime") == pytest.approx(
        9.16, abs=0.02
    )


@pytest.mark.parametrize("name", SOUNDS)
def test_sound_is_heard_wherever_it_is(editor, page, name):
    editor.open((name, 0, 0.2))
    assert ("/api/media/" in source_of(page)) == (name == "plain.mp4")
    page.locator("video").evaluate(LISTEN)
    editor.press("Space")
    wait_for(lambda: page.evaluate("loudness()") > 0.03, 20)
    if name == "second.mp4":
        editor.dialog.get_by_label("Audio track").select_option("Track 1")
        expect(page.locator("video")).to_have_js_property("paused", False)
        wait_for(lambda: page.evaluate("loudness()") == 0, 20)


def test_space_plays_after_a_button_was_clicked(editor, page):
    editor.open(("plain.mp4", 1, 1.2))
    editor.button("Set the in point").click()
    expect(editor.start).to_have_text("00:00:01:04")
    editor.press("Space")
    expect(editor.position).to_have_value(re.compile("00:00:0[2-9]"))
    editor.press("Space")
    editor.rest()
    expect(editor.start).to_have_text("00:00:01:04")
    editor.press("Enter")
    expect(editor.start).to_have_text(editor.position.input_value())


def test_nothing_of_one_moment_stays_when_the_next_fails_to_open(editor, page):
    editor.open(("plain.mp4", 1, 1.2), ("late.webm", 2, 2.2))
    gone = {"status": 404, "json": {"error": "The index has no such asset."}}
    page.route("**/api/assets/late.webm*", lambda route: route.fulfill(**gone))
    editor.press("n")
    expect(editor.reason).to_have_text("The index has no such asset.")
    expect(editor.dialog).to_have_text(re.compile(r"^late\.webm\s*The index[^.]*\.\s*Try again$"))
    expect(page.locator("video")).to_have_count(0)
    editor.press("p")
    expect(editor.start).to_have_text("00:00:01:00")


def test_shots_and_lines_lead_to_their_places_and_the_video_can_be_searched(page, site):
    editor = open_rocket(page, site, "film.webm")
    editor.press("Space")
    editor.button("Shot 3, 00:00:06:17").click()
    editor.press("x")
    expect(editor.end).to_have_text("00:00:09:11")
    page.get_by_role("tab", name="Transcript").click()
    editor.dialog.get_by_role("button", name="<b>quarterly results").click()
    expect(editor.position).to_have_value(re.compile("00:00:0[89]"))
    page.get_by_label("Search in this video").press_sequentially("a cup of coffee\n")
    expect(editor.dialog).to_have_count(0)
    expect(page.locator(".card")).to_have_text([re.compile(r"film\.webm")])


def test_names_and_metadata_stay_text(page, site):
    editor = Editor(page, site)
    page.goto("/?query=galaxies+in+deep+space")
    page.locator(".card .open", has_text=site.hostile).click()
    page.get_by_role("tab", name="Details").click()
    expect(editor.dialog.get_by_role("term").last).to_have_text(site.hostile)
    expect(editor.dialog.get_by_role("definition").last).to_have_text(site.hostile)
    expect(editor.dialog.get_by_role("heading")).to_contain_text(site.hostile)
    assert page.locator("img[src=x]").count() == 0


def test_thousands_of_shots_stay_light(editor, page):
    shots = [{"start": at / 2000, "end": (at + 1) / 2000} for at in range(24_000)]
    page.route("**/api/shots/**", lambda route: route.fulfill(json=shots))
    editor.open(("plain.mp4", 11, 11.2))
    expect(page.locator(".shot[aria-current=true]")).to_be_in_viewport()
    assert editor.dialog.locator("*").count() < 400


@pytest.mark.parametrize(("width", "height"), [(320, 568), (740, 360)])
def test_every_button_is_in_view_on_a_small_screen(editor, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    editor.open(("second.mp4", 1, 1.2))
    expect(page.locator(".shot img").first).to_be_attached()
    for control in editor.dialog.locator(":is(button, select):visible:not(.beside *)").all():
        expect(control).to_be_in_viewport(ratio=0.99)
        assert control.evaluate(IS_ON_TOP), control
    assert editor.button("Save points").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_full_screen_has_the_controls(editor, page):
    editor.open(("plain.mp4", 1, 1.2))
    editor.press("f")
    for name in ("Play", "Set the in point", "Save points"):
        expect(
            page.locator(":fullscreen").get_by_role("button", name=name, exact=True)
        ).to_be_in_viewport()


def test_the_transcript_follows_after_a_click_and_marks_no_line_in_silence(editor, page):
    lines = [{"start": at / 10, "end": (at + 1) / 10, "text": f"line {at}"} for at in range(100)]
    page.route("**/api/transcripts/**", lambda route: route.fulfill(json=lines))
    editor.open(("plain.mp4", 0, 0.2))
    page.get_by_role("tab", name="Transcript").click()
    editor.button("00:00:00:10 line 4").click()
    editor.go_to("0:09.4")
    marked = page.locator(".transcript [aria-current=true]")
    expect(marked).to_contain_text("line 94")
    expect(marked).to_be_in_viewport()
    editor.go_to("11:00")
    expect(marked).to_have_count(0)


def test_two_fingers_zoom_the_strip(editor, page):
    editor.open(("plain.mp4", 1, 1.2))
    box, touch = page.locator(".strip").bounding_box(), page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 50), ("touchMove", 100), ("touchMove", 200)):
        places = [box["x"] + box["width"] / 2 + side * reach for side in (-1, 1)]
        points = [{"x": x, "y": box["y"] + 40, "id": at} for at, x in enumerate(places)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".overview .window")).to_have_attribute(
        "style", re.compile(r"width: 2[45]")
    )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    editor.rest()
    expect(editor.position).to_have_value("00:00:01:04")


def test_imported_features_say_that_there_is_no_footage(page, serve, library, footage):
    footage.save("ghost", ("cat", 5), ("rocket", 5))
    library.import_features(footage.folder, fps=1)
    with serve(library.folder) as client:
        page.goto(f"{client.base_url}?query=a+rocket+on+a+launch+pad")
        page.locator(".card .open").first.click()
        expect(Editor(page, client).reason).to_have_text(
            "It was imported as features, and has no footage."
        )


def test_offline_footage_shows_its_stored_pictures_and_can_still_be_trimmed(
    editor, page, client, studio, tmp_path
):
    (tmp_path / "drive").mkdir()
    path = studio.ffmpeg(f"-i film.y4m {X264} -g 7", tmp_path / "drive" / "film.mp4")
    client.library.build(path.parent)
    shutil.rmtree(path.parent)
    client.library.build(path.parent)
    editor.open((client.library.asset(path).asset_id, 1, 2))
    expect(editor.reason).to_contain_text("is not connected. Connect it")
    stored = page.locator(".screen img")
    cat = wait_for(lambda: any(colour := stored.evaluate(COLOUR)) and colour)
    editor.press("l", "ArrowRight", "o")
    wait_for(lambda: stored.evaluate(COLOUR) not in (cat, [0, 0, 0]), 20)
    assert editor.save()["end"] == pytest.approx(6.08)


def test_replaced_footage_is_refused_and_then_no_cache_keeps_the_old(
    editor, page, client, studio, tmp_path
):
    red, blue = (
        studio.ffmpeg(f"-f lavfi -i color={hue}:s=192x112:d=2 {X264}", tmp_path / f"{hue}.mp4")
        for hue in ("red", "blue")
    )
    for path in (red, blue):
        os.truncate(path, 20_000)
    client.library.add(red, asset_id="swapped")

    def colours():
        page.locator(".card .open").click()
        expect(page.locator("video")).not_to_have_class("unready")
        expect(page.locator(".shot img")).to_be_visible()
        pictures = editor.dialog.locator("img").all()
        seen = [image.evaluate(COLOUR) for image in pictures]
        seen.append(page.locator("video").evaluate(COLOUR.replace("naturalWidth", "videoWidth")))
        editor.press("Escape")
        return {"red" if r > 200 else "blue" if b > 200 else None for r, _, b in seen}

    page.goto(f"{client.base_url}?query=swapped&within=swapped")
    wait_for(lambda: colours() == {"red"})
    date = red.stat().st_mtime_ns
    red.write_bytes(blue.read_bytes())
    os.utime(red, ns=(date, date))
    page.locator(".card .open").click()
    expect(editor.reason).to_contain_text("has changed")
    editor.press("Escape")
    client.library.add(red, asset_id="swapped")
    page.locator(".card .open").click()
    expect(editor.reason).to_contain_text("replaced by other footage since this moment was found")
    editor.press("Escape")
    page.locator("#query").press("Enter")
    expect(page.locator(".view")).to_have_attribute("aria-busy", "false")
    while None in (seen := colours()):
        assert "red" not in seen
    assert seen == {"blue"}


def test_a_held_picture_or_video_is_good_only_for_the_same_file(client, tmp_path):
    path = numbered.write(tmp_path / "a.mp4", numbered.steady(30, 25))
    client.library.add(path, asset_id="held")
    version = client.get("/api/playback/held").json()["version"]
    tags = {kind: client.get(f"/api/{kind}/held").headers for kind in ("media", "thumbnails")}
    assert all("no-cache" in headers["cache-control"] for headers in tags.values())

    def statuses():
        return {
            client.get(f"/api/{kind}/held", headers={"If-None-Match": headers["etag"]}).status_code
            for kind, headers in tags.items()
        }

    assert statuses() == {304}
    numbered.write(path, numbered.steady(40, 25))
    assert statuses() == {404}
    client.library.add(path, asset_id="held")
    assert statuses() == {200}
    for route in ("media/held?", "previews/held?start=0&end=1&"):
        assert "has changed" in client.get(f"/api/{route}version={version}").json()["error"]
