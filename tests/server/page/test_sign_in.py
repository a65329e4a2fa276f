"""Signing in to the page, and out."""

import json
import re
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

MAIN = "a long enough secret"


@pytest.fixture(scope="module")
def locked(serve, site):
    with serve(site.index, "--token", MAIN) as client:
        client.headers["Authorization"] = f"Bearer {MAIN}"
        yield client


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def link(client, rest="", **order):
    return f"{client.base_url}{rest}#token={client.post('/api/tokens', json=order).json()['token']}"


def test_each_failure_has_its_own_message(page, locked):
    page.goto(str(locked.base_url))
    for token, answer, message in [
        ("a guess, 推測", lambda route: route.continue_(), "token is wrong"),
        (MAIN, lambda route: route.abort(), "does not answer"),
        (MAIN, lambda route: route.fulfill(status=502, body="<html>"), "status 502"),
        (MAIN, lambda route: route.fulfill(status=204), "did not keep the cookie"),
    ]:
        page.route("**/api/session", answer, times=1)
        sign_in(page, token)
        expect(page.get_by_role("alert")).to_contain_text(message)


def test_two_servers_keep_their_own_cookies_until_one_signs_out(
    page, locked, serve, tmp_path, brisk_polling
):
    with serve(tmp_path / "index", "--token", "ouvre-toi, sésame 開け") as empty:
        for client, token in ((locked, MAIN), (empty, "ouvre-toi, sésame 開け")):
            page.goto(str(client.base_url))
            sign_in(page, token)
            page.locator("#query").wait_for()
        days = [
            round((cookie["expires"] - time.time()) / 86_400) for cookie in page.context.cookies()
        ]
        assert days == [30, 30]
        for view in ("", "?query=a+cat", "?view=browse"):
            page.goto(f"{empty.base_url}{view}")
            expect(page.locator("main")).to_contain_text("vindex build FOLDER")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_focused()
        page.goto(str(locked.base_url))
        expect(page.locator("h1")).to_have_text("Find the moment")
    page.context.clear_cookies()
    expect(page.locator("h1")).to_have_text("Sign in to vindex")


def test_a_dead_link_says_so_and_does_not_pass_for_whoever_was_signed_in(page, locked):
    page.goto(str(locked.base_url))
    sign_in(page, MAIN)
    page.locator("#query").wait_for()
    page.goto(link(locked, "?view=browse", expires_in=1e-6))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("link.*expired"))


def test_each_restricted_user_has_their_own_selects_with_a_collections_exports(page, locked):
    before, names = locked.get("/api/collections").json(), page.locator(".selects b")
    page.goto(link(locked, "?view=library", within=["master"], user="ann"))
    expect(page.locator("tbody tr")).to_have_text([re.compile("dnxhr.mxf")])
    assert "token" not in page.url
    # An earlier version kept one list for everyone. Ann gets only what she may see of it.
    old = [{"asset_id": asset_id, "start": 0, "end": 1} for asset_id in ("films/1", "master")]
    page.evaluate("text => localStorage.setItem('vindex-selects', text)", json.dumps(old))
    page.goto(f"{locked.base_url}?query=a+rocket+on+a+launch+pad")
    page.locator(".card .open").press("s")
    page.get_by_role("link", name="Selects").click()
    expect(names).to_have_text(["dnxhr.mxf"] * 2)
    page.get_by_label("Note", exact=True).last.fill("for the opening")
    page.get_by_label("Format").select_option("edl")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    timeline = Path(download.value.path()).read_text()
    assert "10:00:03:08 10:00:06:17" in timeline
    assert "COMMENT: for the opening" in timeline
    assert locked.get("/api/collections").json() == before

    other = page.context.new_page()
    other.goto(link(locked, within=["master"], user="bob"))
    expect(page.locator(".notice")).to_contain_text("Nothing here yet")
    other.goto(link(locked, "?view=browse", within=["films/1"], user="ann"))
    expect(names).to_have_text(["Unavailable video", "Unavailable video", "film.webm"])


def test_a_note_outlasts_signing_out_in_another_tab(page, locked):
    made = locked.post("/api/collections", json={"name": "Noted"}).json()["id"]
    page.goto(f"{locked.base_url}?view=collections&id={made}")
    sign_in(page, f" {MAIN} ")
    (note := page.get_by_label("Note on the collection")).fill("half a thought")
    other = page.context.new_page()
    other.goto(str(locked.base_url))
    other.get_by_role("button", name="Sign out").click()
    sign_in(page, MAIN)
    expect(note).to_have_value("half a thought")
    note.press("Enter")
    expect(note).to_have_attribute("aria-invalid", "false")
    assert locked.get(f"/api/collections/{made}").json()["note"] == "half a thought"
    locked.delete(f"/api/collections/{made}")
