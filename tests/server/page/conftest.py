"""The web page is tested in real Chromium."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import program

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
OWN = re.compile(r"(blob:)?http://127\.0\.0\.1:|data:")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def context(browser, site):
    """One person's browser. No script in it may throw, or ask anything of another host."""
    context, faults = browser.new_context(base_url=str(site.base_url)), []
    context.on("weberror", lambda fault: faults.append(fault.error))
    context.on("request", lambda request: OWN.match(request.url) or faults.append(request.url))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 320, "height": 700})
    return page
