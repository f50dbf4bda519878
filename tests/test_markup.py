"""Markdown, HTML and spoiler marks are read through, and left well-formed."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins_for_tests import Keywords
from unbarb import Moderator
from unbarb_shared.records import apply_edits

MODERATOR = Moderator(Keywords())
PAIRS = [
    ("**", "**"), ("*", "*"), ("__", "__"), ("~~", "~~"), ("||", "||"), (">!", "!<"),
    ("<b>", "</b>"), ('<a href="http://x.example">', "</a>"), ("[i]", "[/i]"),
    ("[", "](http://x.example)"),
]  # fmt: skip


def output(text):
    return MODERATOR.moderate([text])[0].output


@pytest.mark.parametrize(("opener", "closer"), PAIRS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fix the {damn} build", "Fix the build"),
        ("Read the docs, {you idiot}.", "Read the docs."),
        ("The food was {shit}.", "The food was {terrible}."),
        ("What a {fucking awful} idea", "What an {awful} idea"),
        ("It is {so fucking} cold", "It is {so} cold"),
        ("Idiot, {read} this", "{Read} this"),
        ("They don't {give a} shit", "They don't {care at all}"),
    ],
)
def test_marks_keep_their_words_or_go_with_them(text, expected, opener, closer):
    marks = str.maketrans({"{": opener, "}": closer})
    assert output(text.translate(marks)) == expected.translate(marks)


def test_nested_marks_and_paragraphs():
    assert output("<p>Nice <b><i>fucking</i></b> work</p><p>Idiot, go on</p>") == (
        "<p>Nice work</p><p>Go on</p>"
    )


def test_a_masked_link_does_not_swallow_the_markdown_around_it():
    shown = output("See [https://x.example/honkey](https://y.example/a[1]) today")
    assert re.fullmatch(r"See \[\*+\]\(https://y\.example/a\[1\]\) today", shown)


def test_the_words_of_a_links_target_are_still_read():
    assert output("Fix the damn [build](http://x.example/frak)") is None


def test_spans_point_into_the_marked_up_text():
    assert MODERATOR.moderate(["Fix <b>the damn</b> build"])[0].spans == [(11, 15)]


PHRASES = st.sampled_from(
    ["the damn build", "fucking", "you idiot,", "is shit", "it works", "Idiot.", "a fucking owl"]
)


@given(st.lists(st.tuples(PHRASES, st.sampled_from([("", ""), *PAIRS])), min_size=1, max_size=5))
def test_any_rewrite_is_well_formed(pieces):
    text = " ".join(f"{opener}{phrase}{closer}" for phrase, (opener, closer) in pieces)
    [result] = MODERATOR.moderate([text])
    if result.output:
        assert apply_edits(text, result.edits) == result.output
        rest = result.output.replace("[…]", "cut")
        for opener, closer in sorted(PAIRS, key=lambda pair: -len(pair[0])):
            words = r"[\w.,'](?:[\w.,' ]*?[\w.,'])??"
            rest = re.sub(f"{re.escape(opener)}({words}){re.escape(closer)}", r"\1", rest)
        assert re.fullmatch(r"[a-zA-Z.,' ]+", rest), result.output
