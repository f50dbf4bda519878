"""Failures and mismatched models, through each interface."""

import httpx
import pytest

from conftest import lines, unbarb
from plugins_for_tests import Allergic, Keywords
from serving import serving
from stack import KEYWORDS
from unbarb import Moderator, Policy, Post
from unbarb.moderator import as_posts
from unbarb.pipeline.assembly import Pipeline


def test_a_post_that_breaks_the_model_is_an_error_result_through_every_interface():
    texts, model = ["fine", "poison"], ("--model", "plugins_for_tests:Allergic")
    from_python = [r.model_dump(mode="json") for r in Moderator(Allergic()).moderate(texts)]
    assert [result["action"] for result in from_python] == ["passed", "error"]
    from_run = unbarb("run", "-", "--source", "text", *model, input=b"fine\npoison\n").stdout
    with serving(*model) as server:
        answer = httpx.post(f"{server.url}/v1/moderate", json={"texts": texts}, timeout=60)
    assert lines(from_run) == answer.json()["results"] == from_python


def test_a_callers_post_is_left_as_it_was_when_it_fails():
    post = Post(source="app", id="1", text="poison")
    assert Moderator(Allergic()).moderate([post])[0].action == "error"
    assert Moderator(Keywords()).moderate([post])[0].action == "passed"


def test_a_lone_post_is_tried_again_before_it_becomes_an_error():
    class FailsOnce(Keywords):
        def score(self, texts):
            self.score = super().score
            raise RuntimeError

    assert Moderator(FailsOnce()).moderate(["hello"])[0].action == "passed"


def test_a_rewrite_is_not_published_on_the_word_of_another_model():
    posts = b'{"id": 1, "text": "Fix the damn frak"}\n{"id": 2, "text": "Good morning"}\n'
    scored = unbarb("classify", "--model", KEYWORDS, input=posts).stdout
    done = unbarb("neutralize", "--model", "plugins_for_tests:Tagged", input=scored)
    flagged, harmless = lines(done.stdout)
    assert (flagged["action"], flagged["model"]) == ("withheld", "Keywords@1")
    assert flagged["reason"] == "flagged by Keywords@1, but Tagged@1 would check the rewrite"
    assert harmless["action"] == "passed"
    assert done.stderr.count(b"the same --model") == 1


@pytest.mark.parametrize("text", ["Fix the damn build", "Fix the damn frak", "a wazzock"])
def test_in_a_rolling_upgrade_the_new_version_takes_flagged_posts_over(text, caplog):
    newer = Keywords("damn frak")
    newer.version = "2"
    old, new = Pipeline(Keywords("damn wazzock"), Policy()), Pipeline(newer, Policy())
    posts = as_posts([text])
    assert new.neutralize(old.classify(posts)) == new.moderate(posts)
    assert "scored again" in caplog.text
