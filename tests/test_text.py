import tracemalloc
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb_shared.text import normalize, sentences, tidy, tokenize

AWKWARD = st.text("abfikcstuh .-*!@$#1'&;\n\u200b\u0301ｓіß½😀") | st.text()


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("1d10t", "idiot"),
        ("a$$hole", "asshole"),
        ("@sshole", "asshole"),
        ("b!tch!", "bitch !"),
        ("f**k", "fuck"),
        ("f***ing", "fucking"),
        ("m.o.r.o.n", "moron"),
        ("m o r o n", "moron"),
        ("f*u*c*k", "fuck"),
        ("you s t u p i d m o r o n", "you stupid moron"),
        ("stuuuupid", "stupid"),
        ("ＭＯＲＯＮ", "moron"),
        ("𝓶𝓸𝓻𝓸𝓷", "moron"),
        ("ᴍᴏʀᴏɴ", "moron"),
        ("mоrоn", "moron"),
        ("mo\u200bro\u00adn", "moron"),
        ("m\u0336o\u0336r\u0336o\u0336n\u0336", "moron"),
        ("youareamoron", "you are a moron"),
        ("mroon", "moron"),
        ("kmoron", "moron"),
        ("m**or**on", "moron"),
        ("m||o||ron", "moron"),
        ("m<b>or</b>on", "moron"),
        ("m<span class='x'>or</span>on", "moron"),
        ("⒨⒪⒭⒪⒩", "moron"),
        ("🅼🅾🆁🅾🅽", "moron"),
        ("🇲 🇴 🇷 🇴 🇳", "moron"),
        ("爪ㄖ尺ㄖ几", "moron"),
        ("мσяση", "moron"),
        ("you&#8217;re &amp; me", "you're & me"),
    ],
)
def test_a_disguised_word_reads_plainly(written, plain):
    assert normalize(written) == plain


@pytest.mark.parametrize(
    "text",
    ["therapist", "assassin", "Penistone", "Cockburn", "A55", "45s", "1st", "2024", "shitake"],
)
def test_an_innocent_word_is_left_alone(text):
    assert normalize(text) == text.lower()


def test_a_long_run_of_starred_letters_takes_memory_in_step_with_its_length():
    normalize("a*a*a*a")  # loads the word lists
    tracemalloc.start()
    try:
        assert normalize("a*" * 5000).split() == ["a"] * 5000
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_links_and_mentions_are_single_tokens():
    text = "@big_idiot see https://example.com/shit?a=1, or mail x.y@example.com"
    special = [(text[t.start : t.end], t.kind) for t in tokenize(text) if t.kind != "word"]
    assert special == [
        ("@big_idiot", "mention"),
        ("https://example.com/shit?a=1", "link"),
        (",", "mark"),
        ("x.y@example.com", "mention"),
    ]


def test_offsets_cover_the_word_as_it_was_written():
    text = "😀 you i d i o t!"
    assert [text[t.start : t.end] for t in tokenize(text)] == ["😀", "you", "i d i o t", "!"]


@given(AWKWARD)
def test_tokens_are_ordered_inside_the_text_and_agree_with_normalize(text):
    tokens = tokenize(text)
    assert all(0 <= token.start < token.end <= len(text) for token in tokens)
    assert all(a.end <= b.start for a, b in pairwise(tokens))
    said = [[t.plain, *t.inside, "/"] if t.inside else [t.plain] for t in tokens]
    assert " ".join(chain.from_iterable(said)).split() == normalize(text).split()


@given(AWKWARD)
def test_sentences_cover_the_text(text):
    assert "".join(text[start:end] for start, end in sentences(text)) == text


@pytest.mark.parametrize(
    "parts",
    [
        ["wow... ", "ok. ", "Mr. J. Roe paid 3.50 at example.com! ", '"Yes." ', "no\n", "more"],
        ["今日は晴れ。", "散歩しよう！", "ね"],
        ["यह अच्छा है। ", "धन्यवाद"],
    ],
)
def test_sentences_end_in_any_script(parts):
    text = "".join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


@pytest.mark.parametrize("text", ["привет как вот дела", "नमस्ते दुनिया", "สวัสดี", "안녕하세요"])
def test_other_scripts_are_not_damaged(text):
    assert normalize(text) == tidy(text) == text


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Coño, QUÉ Straße", "coño, qué straße"),
        ("p3ndejo", "pendejo"),
        ("д у р а к", "дурак"),
        ("дypaк", "дурак"),
        ("co**nna**rd", "connard"),
        ("ｉｄｉｏｔａａａａ", "idiotaa"),
        pytest.param(f"co&#{'0' * 5000}241;o &#{'9' * 5000};", "coño \ufffd", id="long entities"),
    ],
)
def test_other_languages_keep_their_accents_and_lose_their_disguises(written, plain):
    assert tidy(written) == plain


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("@go-away-loser", "@ go away loser /"),
        ("@user", "@"),
        ("https://example.com/you-are-a-moron.html", "http example you are a moron /"),
        ("https://t.co/aB3xKq9Zt1", "http"),
        ("gohomeloser@example.com", "@ go home loser example /"),
        ("#GoHomeLosers", "# go home losers"),
        ("gohomeloser99", "go home loser"),
        ("xXIHateYouXx", "i hate you"),
    ],
)
def test_the_words_in_names_and_addresses_are_read(written, plain):
    assert normalize(written) == plain
