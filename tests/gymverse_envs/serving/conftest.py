"""Fixtures for the tests that drive Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import needs

NARROW = {"width": 360, "height": 640}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """No script may fail, no other host be asked, no text become markup, and nothing stick out of the window."""
    page, errors, hosts = browser.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
    yield page
    markup = page.locator("body :is(img, script, b)").count()
    sticks_out = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    page.close()
    assert (errors, hosts, markup, sticks_out) == ([], {"127.0.0.1"}, 0, False)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def send(page, action):
    page.get_by_label("Your command").fill(action)
    page.keyboard.press("Enter")


def bad_gateway(route):
    route.fulfill(status=502, content_type="text/html", body="<h1>Bad Gateway</h1>")
