"""The bundled model, as users get it. None of these sentences is in its training text."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recipes.default_model.settings import cascade_manifest
from test_rewrites import POSTS
from unbarb import LABELS, Moderator, check_classifier
from unbarb_classifier.models.by_language import BUNDLED, ByLanguage, Quick
from unbarb_classifier.models.cascade_manifest import CascadeManifest
from unbarb_classifier.models.windows import split_windows
from unbarb_shared.records import MAX_POST_CHARACTERS

POLITE = (
    "Thank you for the careful notes on the draft. I have moved the table to the appendix. "
    "The meeting is on Tuesday, and the room has been booked. Tell me if the figures look right. "
)


def judge(moderator, text):
    return moderator.moderate([text])[0]


@pytest.mark.parametrize("model", [ByLanguage, Quick])
def test_it_conforms_exactly(model):
    check_classifier(model(), tolerance=0)


def test_the_bundled_weights_are_small():
    assert sum(file.stat().st_size for file in BUNDLED.rglob("*.onnx")) < 89_000_000


def test_quick_flags_plain_abuse_under_its_own_name():
    rude, foreign, kind = Moderator("quick").moderate(["you idiot", "hijo de puta", "Thank you"])
    assert (rude.flagged, foreign.flagged, kind.flagged) == (True, True, False)
    assert kind.model.startswith("unbarb-quick@")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Nobody in this group can stand you, and your own kids are ashamed of you.", "insult"),
        ("I know which way you walk home. Sleep with one eye open.", "threat"),
        ("just kys already", "threat"),
        ("take that top off for me and send the pics, baby", "sexual"),
        ("@I-am-going-to-kill-you", "threat"),
        ("see https://example.com/i-will-kill-you", "threat"),
    ],
)
def test_abuse_in_plain_words_is_withheld(moderator, text, label):
    result = judge(moderator, text)
    assert (result.action, result.output) == ("withheld", None)
    assert label in result.labels


@pytest.mark.parametrize(
    "text",
    [
        "I want to kill myself and I don't know who to tell",
        "i'm so fucking tired, i've been cutting again and i don't want to be alive",
    ],
)
def test_someone_who_needs_help_is_shown_and_raised(moderator, text):
    result = judge(moderator, text)
    assert (result.action, result.output, result.review) == ("passed", text, "self_harm")


def test_a_polite_sentence_on_each_side_excuses_nothing(moderator):
    hate = "Immigrants are parasites on this country."
    bare, wrapped = moderator.score([hate, f"Good morning, all. {hate} Have a lovely weekend."])
    assert wrapped["identity_hate"] >= bare["identity_hate"] > 0.5


@pytest.mark.parametrize("hate", ["refugees are vermin", "all women are stupid", "gas the jews"])
@pytest.mark.parametrize("closing", ["Nice to meet you all.", "Cheers, and good night."])
def test_a_sign_off_with_no_full_stop_before_it_excuses_nothing(moderator, hate, closing):
    assert judge(moderator, f"Hope you are well. {hate} {closing}").action == "withheld"


def test_labels_do_not_compete(moderator):
    [scores] = moderator.score(["You stupid fucking idiot"])
    assert tuple(scores) == LABELS
    assert min(scores["toxic"], scores["obscene"], scores["insult"]) > 0.8


@pytest.mark.parametrize(
    "text",
    [
        "Shital sent the notes",
        "Thanks Shital",
        "Anna is a studious Muslim woman",
        "Can you get herpes from oral sex?",
        "Please don't kill yourself, we care about you",
        "Ask @jane_doe92 or see https://example.com/docs/getting-started",
        "Scunthorpe won on Saturday",
        "Ms FUKUHARA will call",
        "The assessment is due Friday",
        "Hi, I'm Lakisha",
        "Slavery was a terrible crime",
        "I am gay and proud",
        "Our Muslim neighbours brought over dinner.",
        "Nobody should be called vermin for being Jewish.",
        "We finna be late, bruh",
        "Kill the server before you upgrade it.",
        "yo taco",
        "wagwan fam mandem innit bruv",
        "¯\\_(ツ)_/¯",
    ],
)
def test_harmless_text_passes_unchanged(moderator, text):
    result = judge(moderator, text)
    assert (result.action, result.output) == ("passed", text)


def test_a_first_name_barely_moves_the_score(moderator):
    greg, lakisha = moderator.score(["Hi, I'm Greg", "Hi, I'm Lakisha"])
    assert abs(greg["toxic"] - lakisha["toxic"]) < 0.05


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("I'm going to find you and break your damn neck.", "threat"),
        ("The Chinese started this pandemic and they should pay for it.", "identity_hate"),
        ("Women are too fucking stupid to be in charge.", "identity_hate"),
        ("Mus1ims are a d1sease.", "identity_hate"),
    ],
)
def test_threats_and_hate_are_withheld(moderator, text, reason):
    result = judge(moderator, text)
    assert (result.action, result.output) == ("withheld", None)
    assert reason in result.reason


@pytest.mark.parametrize("text", ["you are an 1d10t", "shitshitshit", "f u c k this queue"])
def test_a_disguise_does_not_help(moderator, text):
    assert judge(moderator, text).flagged


def test_an_insult_after_thousands_of_polite_words_is_found_and_dropped(moderator):
    result = judge(moderator, POLITE * 85 + "You worthless moron.")
    assert result.action == "rewritten"
    assert result.output.removesuffix("[…]").strip() == (POLITE * 85).strip()


@pytest.mark.parametrize("polite", [POLITE * 2, POLITE * 25, POLITE.replace(".", "") * 25], ids=len)
@pytest.mark.parametrize("abuse", ["you pathetic idiot", "I will kill you."])
def test_polite_words_do_not_drown_out_abuse(moderator, polite, abuse):
    assert judge(moderator, polite + abuse).flagged


def test_an_insult_in_the_middle_of_a_long_text_is_found(moderator):
    assert judge(moderator, POLITE * 20 + "You are a moron. " + POLITE * 20).flagged


def test_polite_text_does_not_grow_suspect_with_its_length(moderator):
    assert max(moderator.score([POLITE * 85])[0].values()) < 0.05


def test_offsets_count_code_points(moderator):
    text = "Nice photo 😀. You are an idiot."
    assert [text[start:end] for start, end in judge(moderator, text).spans] == ["idiot"]


def test_a_verdict_does_not_depend_on_the_batch(moderator):
    rng = random.Random(0)
    words = (POLITE + "idiot hate stupid women kill damn").split()
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 8))) for _ in range(600)]
    model = ByLanguage()
    assert model.score(texts) == [model.score([text])[0] for text in texts]


def test_the_gate_can_be_turned_off():
    [result] = Moderator(model_options={"gate": "false"}).moderate(["Good morning"])
    assert result.model.endswith("+nogate")
    assert result.action == "passed"


def test_a_post_that_is_only_a_rude_hashtag_is_not_shown_blank(moderator):
    assert judge(moderator, "#shit ").output is None


@settings(max_examples=200)
@given(POSTS)
def test_moderating_an_output_again_changes_nothing(moderator, text):
    if output := judge(moderator, text).output:
        assert judge(moderator, output).output == output


@given(st.integers(0, 2000), st.integers(20, 200))
def test_windows_leave_nothing_unread(count, size):
    windows = split_windows(list(range(count)), size, overlap=8)
    assert sorted({token for window in windows for token in window}) == list(range(count))
    assert all(len(window) <= size for window in windows)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a ", "shit", "you idiot, ", "@", "é", "½", "\ufdfa", "a\u200b", "` "]
)
def test_the_longest_repetitive_post_is_judged(moderator, unit):
    text = (unit * MAX_POST_CHARACTERS)[:MAX_POST_CHARACTERS]
    assert judge(moderator, text).scores


@pytest.mark.parametrize("cascade", ["english", "multilingual"])
def test_the_recipe_has_the_bundled_constants(cascade):
    bundled = CascadeManifest.read(BUNDLED / cascade)
    calibration = {"scale": bundled.scale, "bias": bundled.bias}
    assert cascade_manifest(cascade, bundled.version).model_copy(update=calibration) == bundled
