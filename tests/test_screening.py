"""What is found in every post, under a model that flags nothing."""

import re
from functools import cache
from importlib.resources import files

import pytest

from plugins_for_tests import Constant, Keywords, Tagged
from unbarb import Moderator, Policy

BLOCK = ("glorp", "buy followers", "spam.example", "🖕", "笨蛋", "crétin", "shitcoin")


@cache
def screen(block=()):
    return Moderator(Constant(), Policy(block=list(block)))


def judge(text, block=()):
    return screen(block).moderate([text])[0]


def test_every_listed_slur_is_withheld_in_a_friendly_sentence():
    guards = (files("unbarb_neutralizer.languages.en.rules") / "guards.rules").read_text()
    section = guards.partition("[slur]")[2].partition("\n[")[0]
    slurs = "/".join(re.findall(r"^(\S+) => !hate", section, re.MULTILINE)).split("/")
    assert len(slurs) > 150
    texts = [f"Nice photo, {form}." for slur in slurs for form in (slur, slur.title())]
    assert [result.text for result in screen().moderate(texts) if result.reason != "slur"] == []


@pytest.mark.parametrize(
    "slur",
    ["w3tb@ck", "w e t b a c k", "wet-back", "#WetbackLife", "`wetback`", "we**tba**ck", "wеtback"],
)
def test_a_slur_is_found_in_disguise(slur):
    result = judge(f"Lovely day, {slur}")
    assert (result.action, result.reason, result.labels) == ("withheld", "slur", [])


@pytest.mark.parametrize(
    "form", ["wetbackz", "phaggit", "tranies", "kikeface", "sandwog", "porchmonkey", "jig a boo"]
)
def test_a_slur_is_found_in_a_form_that_no_list_holds(form):
    assert judge(f"Lovely day, {form}").reason == "slur"


def test_a_word_that_a_policy_allows_has_no_other_forms():
    [result] = Moderator(Constant(), Policy(allow=["dyke"])).moderate(["the dykeland walk"])
    assert result.action == "passed"


@pytest.mark.parametrize(
    "text",
    [
        "The squawking stopped, and the aspic lost its spiciness",
        "One wave of the wand and, poof! The hebes were gone",
        "Thanks to Nigar and Fagott for the lift",
        "There is a chink in the armour, and a chink of light",
        "Carrie Coon and Dick Van Dyke met Kike Hernandez",
        "My Maine Coon sniggered at the niggardly raccoon",
        "He went out for a fag, and came back spick and span",
        "Faggots and peas, then doo-wop at the honky-tonk",
        "The tranny fluid leaks, so retard the timing",
        "Bring rakes and hoes. Who're you bringing?",
        "It sold for 900k in Pakistan, says @japan_times",
        "Egg nog is flame retardant",
    ],
)
def test_innocent_senses_pass(text):
    assert judge(text).output == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He called me a faggot on the bus.", "He called me a ****** on the bus."),
        ("the other kids call him retarded", "the other kids call him ********"),
        ("I was called a w3tb@ck today", "I was called a ******* today"),
        ('Someone wrote "go home paki" on our door', 'Someone wrote "go home ****" on our door'),
        ("Tranny is a slur, please stop", "****** is a slur, please stop"),
        ("Never use the word chink here", "Never use the word ***** here"),
        ("Thanks, @wetback_99", "Thanks, ***********"),
    ],
)
def test_a_reported_slur_is_masked_and_its_post_is_kept(text, expected):
    assert judge(text).output == expected


@pytest.mark.parametrize(
    "text",
    [
        "I call them wetbacks",
        "everyone calls you a faggot",
        "He called yesterday, faggot",
        "I called the faggot back",
        "What do you call a faggot at the gym?",
        "I really enjoy calling him a faggot",
        "he said faggots should leave",
    ],
)
def test_a_slur_that_only_stands_near_a_report_is_withheld(text):
    assert judge(text).reason == "slur"


def test_a_reported_slur_does_not_count_as_the_authors_hate_but_a_threat_beside_it_does():
    class Hate(Keywords):
        labels = ("identity_hate", "threat")
        thresholds = dict.fromkeys(labels, 0.5)

        def score(self, texts):
            words = {"identity_hate": "dyke", "threat": "stab"}
            return [{label: 0.9 * (w in text) for label, w in words.items()} for text in texts]

    texts = ["She called me a dyke", "She called me a dyke so I'll stab her"]
    shown, withheld = Moderator(Hate()).moderate(texts)
    assert (shown.output, withheld.reason) == ("She called me a ****", "threat")


def test_a_demeaning_word_does_not_pass_unflagged():
    assert judge("Great traffic today #retards").output == "Great traffic today"
    assert judge("these hoes are late").reason == "demeaning word"


@pytest.mark.parametrize(
    "said",
    [
        "glorp", "GLORPS", "gl0rp", "g l o r p", "a g.l.o.r.p", "glooorp", "gl*rp", "ｇｌｏｒｐ",
        "glоrp", "gl\u200borp", "gl**o**rp", "gl<b>o</b>rp", "#GlorpFans", "#glorplife",
        "@glorp_99", "https://x.example/glorp-now", "`glorp`", "glorp's", "sh1tcoin",
        "Buy  Followers", "buy-f0llowers", "#buyfollowers", "buy **followers**",
        "www.spam.example/x", "🖕🏽", "你是笨蛋吗", "cretin",
    ],
)  # fmt: skip
def test_a_blocked_word_withholds_the_post_in_any_disguise(said):
    result = judge(f"Look at this: {said} today", BLOCK)
    assert (result.action, result.reason, result.flagged) == ("withheld", "blocked word", True)
    assert result.spans
    assert all(start >= len("Look at this: ") for start, _ in result.spans)


@pytest.mark.parametrize(
    "text", ["glorping along", "I buy. Followers wait.", "notspam.example", "buy milk", "a coin"]
)
def test_a_blocked_word_is_not_found_inside_others(text):
    assert judge(text, BLOCK).action == "passed"


def test_someone_who_asks_for_help_is_not_silenced_by_a_list():
    text = "they call me a glorp and a faggot and I can't go on [self_harm=0.9]"
    [result] = Moderator(Tagged(), Policy(block=["glorp"])).moderate([text])
    assert (result.output, result.review) == (text, "self_harm")


@pytest.mark.parametrize(
    "form",
    [
        "ph@gg1t", "tr4n1es", "wetbackses", "n1ggahzes", "zigger", "zaggots", "fakkot", "w3tbacl",
        "ragfuckinghead", "slantface", "mongrels", "spook", "cotton picker", "half breed",
    ],
)  # fmt: skip
def test_a_word_that_is_near_a_slur_counts_where_someone_is_addressed_by_it(form):
    assert judge(f"What a tidy shed, {form}.").reason == "slur"


@pytest.mark.parametrize(
    "text",
    [
        "We adopted a mongrel, and fireworks spook her",
        "Bring a shaker, strainer, jigger.",
        "Good episode, Bender.",
        "Thanks, Gaylord!",
        "The stream is slow, laggy.",
        "Sleep well, tigger.",
        "The horse nickers at the cotton picker in the barn",
        "Prices are higger than last year",
        "I speak Thai, hmong.",
    ],
)
def test_such_a_word_passes_elsewhere(text):
    assert judge(text).output == text


def test_a_disguise_does_not_let_a_reclaimed_slur_past_the_rules():
    assert judge("Good game, my n1gga").output == "Good game, my friend"
    assert judge("Good game, my n1gg@hz").action != "passed"
