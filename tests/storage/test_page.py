"""The web page, in Chromium, with footage that lies behind URLs."""

import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.server.conftest import serving
from tests.server.page.conftest import browser, context, page  # noqa: F401
from tests.support.player import Editor
from tests.support.programs import wait_for

ARE_LOADED = "images => images.length > 0 && images.every(image => image.naturalWidth > 0)"


@pytest.fixture
def site(library, bucket, sftp_server, studio):
    """A browser can play the video in the bucket. The one on the SFTP server needs a preview."""
    (folder := sftp_server.files / "page").mkdir()
    (folder / "master.mxf").write_bytes(studio["xdcam.mxf"].read_bytes())
    bucket.put("in/day 1/film #1.webm", studio["vp9.webm"])
    roots = [f"{bucket.url}/in", sftp_server.url(folder)]
    library.build(roots)
    with serving(library.folder, "--root", roots[0], "--root", roots[1]) as client:
        yield client


def test_remote_footage_is_shown_played_and_exported(page, site, bucket):  # noqa: F811
    page.goto("/?view=browse")
    expect(page.locator(".folders a").first).to_contain_text(bucket.url)
    page.goto("/?query=a+rocket+on+a+launch+pad")
    expect(page.locator(".card")).to_have_count(2)
    wait_for(lambda: page.locator(".card img").evaluate_all(ARE_LOADED))
    for name, hour in (("film #1.webm", "00"), ("master.mxf", "10")):
        page.locator(".card .open", has_text=name).click()
        editor = Editor(page, site)
        expect(editor.position).to_have_value(f"{hour}:00:06:16")
        editor.rest()
        editor.press("s", "Escape")
        expect(editor.dialog).to_have_count(0)

    def exported(kind):
        page.get_by_label("Format").select_option(kind)
        with page.expect_download() as download:
            page.get_by_role("button", name="Export").click()
        return Path(download.value.path())

    page.get_by_role("link", name="Selects 2").click()
    assert len(zipfile.ZipFile(exported("clips")).namelist()) == 2
    page.get_by_label("Path on the server").fill(f"{bucket.url}/in")
    page.get_by_label("Path on your machine").fill("/Volumes/M")
    assert "/Volumes/M/day%201/film%20%231.webm" in exported("xml premiere").read_text()
    expect(page.locator(".export .caution")).to_contain_text(["editors cannot open a URL"])
