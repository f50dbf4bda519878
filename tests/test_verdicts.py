"""A result's labels, language and review, under a model whose scores the text spells out."""

import pytest

from plugins_for_tests import Keywords, Tagged
from unbarb import Moderator, Policy, UnbarbError


def judge(text, model=None, **policy):
    return Moderator(model or Tagged(), Policy(**policy)).moderate([text])[0]


@pytest.mark.parametrize(
    ("text", "action", "labels", "review"),
    [
        ("Hello", "passed", [], None),
        ("Hello [insult=0.45]", "passed", [], "doubtful"),
        ("Fix the damn build", "rewritten", ["toxic"], None),
        ("Fix the damn build [self_harm=0.45]", "rewritten", ["toxic"], "doubtful"),
        ("Fix the damn build [insult=0.45]", "withheld", ["toxic"], "withheld"),
        ("Fix the damn build [threat=0.45]", "withheld", ["toxic"], "withheld"),
        ("the damn wetbacks are here", "withheld", ["toxic"], "withheld"),
        ("A damn fine figure [sexual=0.6]", "withheld", ["toxic", "sexual"], "withheld"),
        (" ", "skipped", [], None),
        # Self-harm passes with its swearing, and with the names that its author calls themselves.
        ("I can't go on [self_harm=0.6]", "passed", ["self_harm"], "self_harm"),
        ("I can't take this damn life [self_harm=0.6]", "passed", ["self_harm"], "self_harm"),
        ("I'm an idiot [self_harm=0.8] [insult=0.8]", "passed", ["self_harm"], "self_harm"),
        ("I'll end me [self_harm=0.8] [threat=0.7]", "passed", ["self_harm"], "self_harm"),
        ("And you with me [self_harm=0.6] [threat=0.9]", "withheld", ["threat"], "self_harm"),
        ("Fix the damn build [self_harm=0.3]", "rewritten", ["toxic"], None),
    ],
)
def test_the_result_says_what_happened(text, action, labels, review):
    result = judge(text)
    assert (result.action, result.labels, result.review) == (action, labels, review)
    assert result.flagged == (action in ("rewritten", "withheld"))
    assert (result.output == text) == (action == "passed")


def test_a_score_under_its_threshold_is_no_attack_though_it_is_above_the_self_harm():
    result = judge("damn it all [self_harm=0.6] [threat=0.7]", thresholds={"threat": 0.75})
    assert (result.action, result.review) == ("passed", "self_harm")


def test_labels_follow_the_policys_thresholds():
    assert judge("damn [insult=0.3]", thresholds={"toxic": 1, "insult": 0.2}).labels == ["insult"]


def test_a_policy_cannot_withhold_self_harm():
    with pytest.raises(UnbarbError, match="never withheld"):
        judge("Hello", withhold=["self_harm"])


def test_a_model_without_the_labels_gives_null_for_them():
    scores = judge("Hello", Keywords()).scores
    assert (scores["sexual"], scores["self_harm"]) == (None, None)


def test_the_language_is_named_whether_or_not_the_model_can_judge_it():
    greek, english_only = "Καλημέρα σε όλους, τι κάνετε σήμερα;", Tagged()
    english_only.english_only = True
    assert [judge(text).language for text in ("Good morning", greek, "")] == ["en", "el", None]
    result = judge(greek, english_only)
    assert (result.action, result.language, result.review) == ("unsupported", "el", "unsupported")
