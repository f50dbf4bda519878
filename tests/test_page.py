import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from serving import serving

HTML = '<img src=x onerror="document.title=1"><b>hello</b>'
BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])


def test_typing_by_keyboard_on_a_phone_shows_scores_spans_and_the_rewrite(browser):
    with serving(env={"UNBARB_API_KEYS": "k1"}) as server:
        page = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark")
        page.goto(server.url)
        page.get_by_label("needs an API key").fill("k1")
        page.keyboard.press("Enter")
        expect(page.locator(".score")).to_have_count(6)
        page.get_by_role("link", name="API", exact=True).focus()
        page.keyboard.press("Tab")
        page.keyboard.type("😀 Fix the damn build, you idiot.")
        expect(page.locator("#output")).to_have_text("😀 Fix the build.")
        expect(page.locator("#marked mark")).to_have_text(["damn", "idiot"])
        page.get_by_label("Type a post").fill(HTML)
        expect(page.locator("#marked")).to_have_text(HTML)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_live_view_hides_originals_filters_and_follows_deletions(browser):
    with serving("-", stdin=subprocess.PIPE) as server:

        def post(**row):
            server.stdin.write(json.dumps(row).encode() + b"\n")
            server.stdin.flush()

        page = browser.new_page()
        page.goto(server.url + "/#live")
        post(id=1, text=HTML)
        post(id=2, text="Fix the damn build, you idiot.")
        shown = page.locator("#results li:visible > div > .post")
        expect(shown).to_have_text(["Fix the build.", HTML])
        assert page.title() == "unbarb"

        original = page.locator("#results details .post")
        expect(original).to_be_hidden()
        page.get_by_text("Show the original").click()
        expect(original).to_be_visible()

        page.get_by_role("button", name="rewritten").click()
        expect(shown).to_have_text(["Fix the build."])
        post(id=2, op="delete")
        expect(shown).to_have_count(0)
