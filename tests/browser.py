"""Real Chromium for a test module: `from browser import chromium, open_page  # noqa: F401`."""

import shutil

import pytest
from support import need, need_module

LAPTOP = {"viewport": {"width": 1440, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def chromium():
    need("chromium")
    need_module("playwright")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """`open_page(url, PHONE)`. A script error or a breach of the page's policy fails the test."""
    contexts, problems = [], []

    def opened(url, device=LAPTOP):
        contexts.append(chromium.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and problems.append(line))
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not problems
