"""The web page is tested in real Chromium."""

import re
import shutil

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
BRISK_POLLING = """{
    const wait = setTimeout;
    window.setTimeout = (work, delay, ...rest) =>
        wait(work, new Error().stack.split("\\n")[2].includes("/poll.js") ? delay / 4 : delay, ...rest);
}"""  # noqa: E501
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # The shell is the same engine without the browser's own windows, at half the cost.
        path = shutil.which("chromium-headless-shell") or program("chromium")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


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
def brisk_polling(context):
    """For a test that waits until the page notices something by itself."""
    context.add_init_script(BRISK_POLLING)


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 320, "height": 700})
    return page
