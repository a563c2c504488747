"""Run by `make test-page`; with no Chromium these fail, they do not skip."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if that makes an error or asks for anything elsewhere."""
    context, faults = browser.new_context(), []

    def open_page(address, width=1440):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        own = urlsplit(address).netloc or address
        page.on("request", lambda one: own in one.url or faults.append(one.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda one: "Security Policy" in one.text and faults.append(one.text))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults
