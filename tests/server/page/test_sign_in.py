"""Signing in to the page, and out."""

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


def test_two_servers_keep_their_own_cookies_until_one_signs_out(page, locked, serve, tmp_path):
    with serve(tmp_path / "index", "--token", "ouvre-toi, sésame 開け") as empty:
        for client, token in ((locked, MAIN), (empty, "ouvre-toi, sésame 開け")):
            page.goto(str(client.base_url))
            sign_in(page, token)
            page.locator("#query").wait_for()
        days = [round((one["expires"] - time.time()) / 86_400) for one in page.context.cookies()]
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


def test_a_restricted_user_sees_their_own_assets_and_keeps_selects_in_the_browser(page, locked):
    before = locked.get("/api/collections").json()
    page.goto(link(locked, "?view=library", within=["master"]))
    expect(page.locator("tbody tr")).to_have_text([re.compile("dnxhr.mxf")])
    assert "token" not in page.url
    gone = '[{"asset_id": "films/1", "start": 0, "end": 1}]'
    page.evaluate("text => localStorage.setItem('vindex-selects', text)", gone)
    page.goto(f"{locked.base_url}?query=a+rocket+on+a+launch+pad")
    page.locator(".card .open").press("s")
    page.get_by_role("link", name="Selects").click()
    page.get_by_label("Move up").last.click()
    expect(page.locator(".selects b")).to_have_text(["dnxhr.mxf", "films/1"])
    page.get_by_label("Format").select_option("edl")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert "10:00:03:08 10:00:06:17" in Path(download.value.path()).read_text()
    expect(page.locator(".export")).to_contain_text("films/1: left out")
    assert locked.get("/api/collections").json() == before
