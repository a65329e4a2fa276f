"""Trimming, on videos whose frames carry their own number."""

import io
import random
import re
import zipfile
from fractions import Fraction

import pytest
from playwright.sync_api import expect

import vindex
from tests.support import numbered, quick
from tests.support.player import Editor
from tests.support.programs import ffmpeg, wait_for
from vindex.media.metadata.timecode import Timecode

NTSC = Fraction(30000, 1001)
# Times, codec, and whether the browser needs it converted.
VIDEOS = {
    "uneven.mp4": (numbered.uneven(200), "libx264", False),
    "uneven.mkv": (numbered.uneven(200), "mpeg4", True),
    "ntsc.mp4": (numbered.steady(200, NTSC), "libx264", False),
    "ntsc.avi": (numbered.steady(200, NTSC), "mpeg4", True),
    "long.mp4": (numbered.steady(1300, 10), "libx264", False),
    "long.avi": (numbered.steady(1300, 10), "mpeg4", True),
}
# As a browser whose buffer is full does: it drops the stretch at 10 s just as that has arrived.
EVICT_ONCE = """
const { read } = ReadableStreamDefaultReader.prototype, { addSourceBuffer } = MediaSource.prototype;
MediaSource.prototype.addSourceBuffer = function (type) {
    return (window.buffer = addSourceBuffer.call(this, type));
};
ReadableStreamDefaultReader.prototype.read = async function () {
    const part = await read.call(this);
    if (part.done && !window.hasEvicted && buffer.buffered.length && buffer.buffered.start(0) < 20) {
        window.hasEvicted = true;
        buffer.remove(0, 20);
        await new Promise((resolve) => (buffer.onupdateend = resolve));
    }
    return part;
};"""  # noqa: E501


@pytest.fixture(scope="module")
def client(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbered")
    with vindex.Library(folder / "index") as library:
        for name, (times, codec, _) in VIDEOS.items():
            numbered.write(folder / name, times, codec)
        copy = "-i ntsc.mp4 -f lavfi -i sine=d=6 -c:v copy -movflags frag_keyframe+empty_moov"
        ffmpeg(copy, folder / "fragmented.mp4", folder)
        items = [{"path": folder / name, "asset_id": name} for name in (*VIDEOS, "fragmented.mp4")]
        assert not quick.with_small_model(library).add_many(items).failed
        library.update("ntsc.mp4", master="/masters/a.mov", timecode="01:00:58;00")
    with serve(folder / "index") as served:
        yield served


@pytest.fixture
def editor(page, client):
    return Editor(page, client)


def exported(editor, name):
    """The first and last frame, in the clip and in the timeline."""
    with zipfile.ZipFile(io.BytesIO(editor.export("clips").content)) as archive:
        clip = numbered.read(io.BytesIO(archive.read(archive.namelist()[0])))
    [in_timeline] = numbered.in_timeline(VIDEOS[name][0], editor.export("otio").json())
    return (clip[0][1], clip[-1][1]), in_timeline


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv", "ntsc.mp4", "ntsc.avi"])
def test_the_frames_on_screen_are_the_ones_exported(editor, name):
    times, _, is_converted = VIDEOS[name]
    editor.open((name, float(times[55]), float(times[60])))
    assert editor.seen() == 59
    source = editor.page.locator("video").evaluate("video => video.currentSrc")
    assert source.startswith("blob:") == is_converted

    def step_to_a_lasting_frame(number):
        """A timeline has no name for a briefer one."""
        while times[number + 1] - times[number] < 1 / 30:
            editor.press("ArrowRight")
            number += 1
        return number

    for number in (58, 57, 56, 57, 58, 59, 60):
        editor.press("ArrowLeft" if editor.seen() > number else "ArrowRight")
        wait_for(lambda number=number: editor.seen() == number, 20)
    editor.press(*["ArrowRight"] * 12)  # None of these waits for the picture.
    first = step_to_a_lasting_frame(72)
    editor.press("i", *["ArrowRight"] * 6, "Space")
    wait_for(lambda: editor.seen() > 90, 20)
    editor.press("Space")
    editor.rest()
    last = step_to_a_lasting_frame(editor.seen())
    editor.press("o")
    select = editor.save()
    assert [select["start"], select["end"]] == pytest.approx(
        [times[first], times[last + 1]], abs=1e-3
    )
    assert exported(editor, name) == ((first, last), (first, last))


def test_no_frame_is_out_of_reach_where_the_browser_seeks_badly(editor):
    editor.open(("fragmented.mp4", float(90 / NTSC), float(92 / NTSC)))
    for number in range(90, 86, -1):
        editor.press("ArrowLeft")
        wait_for(lambda number=number: editor.seen() == number, 20)


@pytest.mark.parametrize("name", ["long.mp4", "long.avi"])
def test_a_short_moment_in_a_long_video_is_trimmed_by_mouse(editor, page, name):
    editor.open((name, 80, 80.6))
    handle, strip = page.locator("[data-edge=start]"), page.locator(".strip").bounding_box()
    page.mouse.move(strip["x"] + strip["width"] / 2, strip["y"] + 40)
    page.mouse.wheel(0, -400)  # from 20 seconds to 5
    expect(page.locator(".ruler")).to_contain_text("00:01:20:05")
    box = handle.bounding_box()
    page.mouse.move(box["x"] + 5, box["y"] + 20)
    page.mouse.down()
    for frames in (3, -4, -12):
        page.mouse.move(box["x"] + 5 + frames * strip["width"] / 50, box["y"] + 20, steps=4)
        wait_for(lambda frames=frames: editor.seen() == 800 + frames, 20)
    expect(editor.start).to_have_text("00:01:18:08")
    page.mouse.up()
    page.locator("[data-edge=end]").hover()
    page.mouse.down()
    page.mouse.move(strip["x"], box["y"] + 20, steps=4)  # It stops a frame short of the other.
    page.mouse.up()
    expect(editor.end).to_have_text("00:01:18:09")
    editor.save()
    assert exported(editor, name) == ((788, 788), (788, 788))


def test_a_handle_dragged_past_the_edge_scrolls_the_strip(editor, page):
    editor.open(("long.mp4", 80, 80.6))
    page.locator("[data-edge=end]").hover()
    page.mouse.down()
    page.mouse.move(page.viewport_size["width"] - 2, 300, steps=3)
    expect(editor.end).to_have_text("00:02:10:00")


def test_converted_footage_survives_eviction_and_keeps_its_buffer_small(editor, page):
    page.add_init_script(EVICT_ONCE)
    editor.open(("long.avi", 120, 120.3))
    editor.go_to("00:00:10:00")
    assert editor.seen() == 100
    expect(editor.reason).to_have_count(0)
    assert page.evaluate("hasEvicted")
    assert page.locator("video").evaluate("it => it.buffered.end(it.buffered.length - 1)") < 80


def test_holding_a_key_in_converted_footage_asks_for_one_thing_at_a_time(editor, page):
    statuses = []
    page.on("response", lambda reply: "/previews/" in reply.url and statuses.append(reply.status))
    editor.open(("long.avi", 0, 0.3))
    editor.press("Space")
    for _ in range(22):
        page.keyboard.down("l")
        page.wait_for_timeout(30)
    page.keyboard.up("l")
    wait_for(lambda: 1110 < editor.seen() < 1299, 20)
    assert set(statuses) == {200}
    expect(editor.reason).to_have_count(0)


def test_a_busy_server_is_waited_for_and_a_failed_one_can_be_tried_again(editor, page):
    page.route("**/previews/**", lambda route: route.fulfill(status=429, json={}), times=1)
    editor.open(("long.avi", 10, 10.3))
    assert editor.seen() == 102
    page.route("**/previews/**", lambda route: route.fulfill(status=422, json={"error": "No."}))
    editor.go_to("2:00:00")
    expect(editor.reason).to_contain_text("No.")
    page.unroute("**/previews/**")
    editor.button("Try again").click()
    wait_for(lambda: editor.seen() == 1200, 20)


def test_a_key_pressed_just_before_closing_is_not_lost(editor, page):
    editor.open(("long.avi", 10, 10.3))
    page.route("**/previews/**", lambda route: None)  # It never comes.
    editor.press(*"l" * 10, "o", "s", "Escape")
    address = f"/api/collections/{editor.collection}"
    expect(page.locator(".selects")).to_contain_text("00:01:00:03")
    assert editor.client.get(address).json()["selects"][0]["end"] == pytest.approx(60.3)


def test_a_masters_timecode_is_kept_current(editor):
    editor.open(("ntsc.mp4", float(55 / NTSC), float(60 / NTSC)))
    expect(editor.position).to_have_value("01:00:59;29")
    editor.press("i", "ArrowRight")
    expect(editor.position).to_have_value("01:01:00;02")
    editor.go_to("01:01:00;01")  # Drop-frame has no such label.
    expect(editor.position).to_be_focused()
    editor.go_to("0105")
    editor.press("o")
    expect(editor.start).to_have_text("01:00:59;29")
    expect(editor.end).to_have_text("01:01:01;06")
    assert editor.seen() == 93
    select = editor.save()
    assert (select["start_timecode"], select["end_timecode"]) == ("01:00:59;29", "01:01:01;06")
    assert re.search("01:00:59[:;]29 01:01:01[:;]06", editor.export("edl").text)


def test_the_page_counts_timecode_as_python_does(page):
    rng, cases = random.Random(0), []
    for _ in range(2000):
        rate = Fraction(rng.choice(["24000/1001", "25", "30000/1001", "60000/1001", "25/2", "120"]))
        origin = Timecode.counted(rng.randrange(10**7), rate, rng.random() < 0.5)
        cases.append((origin, rng.uniform(0, 80_000)))
    page.goto("/")
    answers = page.evaluate(
        """async (cases) => {
            const { timecodeOf } = await import("./static/player/timecode.js");
            return cases.map(([frame_rate, timecode, time]) => {
                const { at, timeOf } = timecodeOf({ frame_rate, timecode, duration: 90000 });
                return [at(time), at(timeOf(at(time), 0))];
            });
        }""",
        [(str(origin.rate), str(origin), time) for origin, time in cases],
    )
    assert answers == [[str(origin.after(time))] * 2 for origin, time in cases]
