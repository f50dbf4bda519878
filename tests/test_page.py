"""The page, in real browsers."""

import json
import shlex
import signal
import subprocess

import httpx
import pytest
from selenium.webdriver.common.keys import Keys

from conftest import ROOT, free_port
from serving import TAGGED, serving
from unbarb_shared.labels import LABELS

HTML = '<img src=x onerror="document.title=1"><b>hello</b>'
SHOWN = "#results li > div > .post"
ORIGINALS = "#results details .post"
THREAT = "[threat=0.9] I know your address"


@pytest.fixture(scope="module")
def locked():
    keys = {"UNBARB_API_KEYS": "k1"}
    with serving("-", "--model", TAGGED, env=keys, stdin=subprocess.PIPE) as server:
        server.feed({"id": 1, "text": "hello"}, {"id": 2, "text": THREAT})
        yield server


@pytest.fixture
def live(page):
    with serving("-", "--model", TAGGED, stdin=subprocess.PIPE) as server:
        page.open(server.url + "/#Live")
        yield server


def enter_key(page, key):
    page.fill("#key-value", key)
    page.find("#key-value").send_keys(Keys.ENTER)


def open_with_key(page, url, **size):
    page.open(url, **size)
    page.run("sessionStorage.clear()")
    page.driver.refresh()
    enter_key(page, "k1")
    page.expect("#key")


def filter_by(page, group, name):
    page.click(f".filter[name={group}][value={name}]")


def test_typing_on_a_phone_shows_the_verdict_all_labels_and_the_rewrite(page, locked):
    open_with_key(page, locked.url, width=360)
    page.expect(".score > :first-child", *LABELS)
    page.find("nav a:last-child").send_keys(Keys.TAB)
    page.driver.switch_to.active_element.send_keys("Please fix the damn build today.")
    page.expect("#output", "Please fix the build today.")
    page.expect("#action, .verdict dd", "rewritten", "toxic", "English (en)", "not needed")
    page.fill("#text", "😀 Fix the damn build.")
    page.expect("#marked", "😀 Fix the damn build.")
    page.expect("#marked mark", "damn")
    page.fill("#text", "[self_harm=0.9] I need help")
    page.expect("#action, #review-reason", "passed", "self_harm")
    page.fill("#text", HTML)
    page.expect("#marked", HTML)
    assert page.run("return document.documentElement.scrollWidth") <= 360


def test_the_scores_stay_in_sight_beside_a_long_text(page, locked):
    open_with_key(page, locked.url)
    page.fill("#text", "A long and harmless line.\n" * 1000)
    page.expect("#action", "passed")
    assert page.run("return document.querySelector('#scores').getBoundingClientRect().bottom") < 800


def test_a_wrong_key_says_so_and_the_right_one_opens_one_stream_and_outlasts_a_reload(page, locked):
    page.open(locked.url + "/#live")
    page.run("sessionStorage.clear()")
    page.driver.refresh()
    enter_key(page, "ключ 鍵")
    page.expect_part("#problem", "Wrong key")
    page.fill("#key-value", "k1")
    page.run("const form = document.forms.key; form.requestSubmit(); form.requestSubmit()")
    page.expect("#results .badge", "withheld", "passed")
    filter_by(page, "action", "passed")
    page.expect(SHOWN, "hello")
    page.expect("#problem, #key")
    page.driver.refresh()
    page.expect("#results .badge", "withheld", "passed")


def test_the_api_view_gives_calls_that_work_with_their_answers(page, locked):
    open_with_key(page, locked.url + "/docs")
    page.expect("#needs-key", "needs a key")
    page.wait(lambda: [text[0] for text in page.texts(".answer")], ["{"] * 4)
    for command, answer in zip(page.texts(".command"), page.texts(".answer"), strict=True):
        _, url, *flags, _, body = shlex.split(command.replace("\\\n", "").replace("$KEY", "k1"))
        headers = dict(header.split(": ") for header in flags[1::2])
        assert httpx.post(url, headers=headers, content=body, timeout=90).json() == json.loads(
            answer
        )


def test_no_stale_verdict_or_notice_survives_a_restart(page):
    def server():
        return serving("-", "--model", TAGGED, port=port, stdin=subprocess.PIPE)

    port = free_port()
    with server() as first:
        page.open(first.url)
        page.fill("#text", "hello")
        page.expect("#action", "passed")
        first.send_signal(signal.SIGSTOP)
        page.fill("#text", THREAT)
        page.expect("#action, #output", "", "")
    page.expect_part("#problem", "The server does not answer")
    with server() as second:
        page.expect("#action, #problem", "withheld")
        second.feed({"id": 1, "text": "before"})
        page.click("nav a[href='#live']")
        page.expect(SHOWN, "before")
    page.expect(f"#status, {SHOWN}", "offline")
    with server() as third:
        third.feed({"id": 2, "text": "after"})
        page.expect(f"#problem, #status, {SHOWN}", "live", "after")


def test_an_open_original_stays_while_posts_arrive_and_leaves_when_deleted(page, live):
    live.feed({"id": 1, "text": HTML}, {"id": 2, "text": "Fix the damn build."})
    page.expect(SHOWN, "Fix the build.", HTML)
    assert page.driver.title == "unbarb"
    page.expect(ORIGINALS)
    page.click("#results summary")
    place = "return document.activeElement.getBoundingClientRect().top"
    before = page.run(place)
    live.feed(*({"id": f"n{number}", "text": f"post {number}"} for number in range(500)))
    page.expect("#results li:first-child .post", "post 499")
    page.expect(ORIGINALS, "Fix the damn build.")
    assert page.run("return document.activeElement.tagName") == "SUMMARY"
    assert page.run(place) == pytest.approx(before, abs=3)

    page.click("#pause")
    page.expect("#pause", "Resume")
    live.feed({"id": 3, "text": "while paused"}, {"id": 2, "op": "delete"})
    page.expect(ORIGINALS)
    page.expect("#results li:first-child .post", "post 499")
    page.click("#pause")
    page.expect("#pause, #results li:first-child .post", "Pause", "while paused")


def test_filters_and_search_reach_back_past_the_latest_posts_once_the_feed_ends(page, live):
    live.feed(
        *({"id": n, "text": f"post {n}" if n % 100 else f"{THREAT} {n}"} for n in range(2000))
    )
    live.feed({"id": "help", "text": "[self_harm=0.9] I need help"})
    live.stdin.close()
    page.expect("#status, #total", "ended", "2,001")
    page.expect_part("#action-scale", "The whole run")
    assert page.texts("#action-chart rect")
    filter_by(page, "label", "threat")
    page.expect("#results .badge", *["withheld"] * 20)
    filter_by(page, "label", "threat")
    page.fill("#search", "ADDRESS 1900")
    page.expect(f"#results .badge, {ORIGINALS}", "withheld")
    page.fill("#search", "nowhere")
    page.expect("#no-results", "None of the recent posts match.")
    page.fill("#search", "")
    filter_by(page, "review", "self_harm")
    page.expect(SHOWN, "[self_harm=0.9] I need help")
    page.expect_part(".facts", "review: self_harm")


def test_a_feed_that_fails_says_why(page):
    with serving(
        ROOT / "examples/labelled.csv", "--text-column=bodyy", "--model", TAGGED
    ) as server:
        page.open(server.url + "/#live")
        page.expect("#status", "failed")
        page.expect_part("#feed-problem", "bodyy")


def test_live_follows_kafka(page, stack):
    stack.start("classify")
    stack.start("neutralize")
    with serving(*stack.where, "--model", TAGGED, env=stack.env) as server:
        page.open(server.url + "/#live")
        stack.produce(("a", {"id": "a", "text": "Fix the damn build."}))
        page.expect(SHOWN, "Fix the build.")
        stack.produce(("b", {"id": "b", "text": "hello"}))
        page.expect(SHOWN, "hello", "Fix the build.")
        stack.produce(("a", {"id": "a", "op": "delete"}))
        page.expect(SHOWN, "hello")
