"""The Review view, in real browsers."""

import uuid

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from serving import TAGGED, serving

KEYS = {"UNBARB_API_KEYS": "site", "UNBARB_MODERATOR_KEYS": "ann:a-key,bob:b-key"}
HTML = '[threat=0.9] <img src=x onerror="document.title=1"><b>hello</b>'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    queue = tmp_path_factory.mktemp("page") / "queue.db"
    with serving("--model", TAGGED, "--review", queue, env=KEYS) as server:
        server.client.headers["Authorization"] = "Bearer b-key"
        yield server


class Desk:
    """Posts 1, 2 and so on, of a source that no other test has."""

    def __init__(self, page, server):
        self.page, self.server, self.source = page, server, uuid.uuid4().hex[:6]

    def post(self, id, **fields):
        self.server.moderate(posts=[{"source": self.source, "id": id, **fields}])

    def open(self, *texts, key="a-key", **size):
        for id, text in enumerate(texts, 1):
            self.post(id, text=text, community=f"club {id}")
        self.page.open(self.server.url + "/#review", **size)
        self.page.run("sessionStorage.clear()")
        self.page.driver.refresh()
        self.sign_in(key)

    def sign_in(self, key):
        self.page.fill("#key-value", key)
        self.page.find("#key-value").send_keys(Keys.ENTER)

    def press(self, *keys):
        ActionChains(self.page.driver).send_keys(*keys).perform()

    def expect_post(self, id):
        self.page.expect_part("#item-facts", f"{self.source} {id}")

    def decided(self):
        items = self.server.client.get("/v1/review?decided=true").json()["items"]
        return {item["id"]: (item["decision"], item["output"], item["labels"]) for item in items}


@pytest.fixture
def desk(page, server):
    desk = Desk(page, server)
    yield desk
    page.driver.get("about:blank")
    for id in range(1, 6):
        desk.post(id, op="delete")


def test_a_moderator_works_through_the_queue_with_single_keys(page, desk):
    desk.open(HTML, "[sexual=0.9] [insult=0.9] two", "[sexual=0.9] three", "[sexual=0.9] four")
    desk.expect_post(1)
    page.expect("#waiting, #moderator", "as ann", "4")
    assert "hello" not in page.driver.page_source
    desk.press("v")
    page.expect(".written", HTML)
    desk.press("r")
    desk.expect_post(2)
    page.expect(".written")
    desk.press("u")
    desk.expect_post(1)
    desk.press("s")
    desk.expect_post(2)
    desk.press("5", "w")
    desk.expect_post(3)
    desk.press("e", " words")
    page.click("#item-labels-title")
    desk.press("r")  # no decision can be made past an open edit
    page.find("#edited").send_keys(Keys.CONTROL, Keys.ENTER)
    desk.expect_post(4)
    held_down = "new KeyboardEvent('keydown', {key: 'w', repeat: true, bubbles: true})"
    page.run(f"document.body.dispatchEvent({held_down})")
    page.find("[name=decided]").send_keys("w")  # for "Waiting"
    page.click("#item-labels-title")
    desk.press("r")
    page.expect("#no-item-why", "No post is waiting for you.")
    assert desk.decided() == {
        "2": ("withhold", None, ["sexual"]),
        "3": ("edit", "[sexual=0.9] three words", ["sexual"]),
        "4": ("release", "[sexual=0.9] four", []),
    }
    page.expect("#overturned .score > :last-child", "33% of 3", "100% of 1")
    desk.press("n")
    desk.expect_post(1)
    desk.press("v", "m")
    page.expect(".written mark", "[threat=0.9]")


def test_a_post_that_changes_while_it_is_open_is_never_decided_unseen(page, desk):
    desk.open("[threat=0.9] one", "[threat=0.9] two")
    desk.expect_post(1)
    desk.press("v")
    desk.post(1, op="delete")
    page.expect_part("#no-item-why", "edited or deleted")
    assert "] one" not in page.driver.page_source
    desk.press("r", "n")
    desk.expect_post(2)
    ruling = {"source": desk.source, "id": 2, "decision": "withhold"}
    desk.server.client.post("/v1/review/decisions", json=ruling)
    desk.press("r")
    page.find("#no-item-why")
    assert desk.decided() == {"2": ("withhold", None, ["threat"])}


def test_on_a_phone_a_moderator_signs_in_filters_and_keeps_a_rewrite(page, desk):
    desk.open("[threat=0.9] " + "long" * 500, "[sexual=0.9] two", key="site", width=360, height=640)
    page.expect_part("#problem", "needs a moderator's key")
    page.expect("#desk")
    appeal = {"source": desk.source, "id": 3, "text": "Fix the damn build.", "note": "<i>Why?</i>"}
    desk.server.client.post("/v1/review/appeals", json=appeal)
    desk.sign_in("a-key")
    desk.expect_post(1)
    page.click("#cover")
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert (
        page.run("return document.querySelector('#actions').getBoundingClientRect().bottom") <= 640
    )
    page.find("[name=search]").send_keys("TWO", Keys.ENTER)
    desk.expect_post(2)
    page.find("[name=search]").send_keys(Keys.BACKSPACE * 3, Keys.ENTER)
    desk.expect_post(1)
    page.click("#kinds [value=appeal]")
    desk.expect_post(3)
    desk.press("v")
    page.expect(".written mark, .rewrite", "damn", "Fix the build.")
    page.expect_part(".event", "<i>Why?</i>")
    desk.press("k")
    page.expect("#no-item-why", "No more posts match.")
    assert desk.decided() == {"3": ("edit", "Fix the build.", ["toxic"])}


def test_the_api_view_sends_no_example_post_to_the_sinks(page, desk):
    desk.server.moderate(
        posts=[{"source": "forum", "id": 17, "text": f"[threat=0.9] {desk.source}"}]
    )
    desk.open()
    page.click("nav [href='#api']")
    page.wait(lambda: sorted(text[0] for text in page.texts(".answer")), ["N", "{", "{", "{"])
    assert len(desk.server.client.get("/v1/review").json()["items"]) == 1
    desk.server.moderate(posts=[{"source": "forum", "id": 17, "op": "delete"}])
