"""What the neutralizer decides, under a model whose scores are known."""

import re

import pytest

from conftest import ROOT, lines, unbarb
from plugins_for_tests import Keywords, Tagged
from unbarb import Moderator, Policy, Post, UnbarbError


def judge(text, model=None, **policy):
    return Moderator(model or Keywords(), Policy(**policy)).moderate([text])[0]


def test_a_post_that_is_not_flagged_is_not_edited():
    result = judge("What a crap day")
    assert (result.action, result.output, result.edits) == ("passed", "What a crap day", [])


def test_a_threat_is_withheld_though_another_label_scored_higher():
    result = judge("I'll stab you, idiot")
    assert (result.action, result.reason, result.output) == ("withheld", "threat", None)
    assert result.spans[-1] == (15, 20)


def test_a_rewrite_that_is_still_flagged_is_withheld():
    result = judge("Fix the damn frak")
    assert (result.action, result.reason) == ("withheld", "swearing that no edit removes cleanly")


def test_mild_words_are_edited_only_when_the_post_needs_it():
    assert judge("A damn pathetic show").output == "A pathetic show"
    assert judge("A damn pathetic show", Keywords("damn pathetic")).output == "A disappointing show"


def test_a_threshold_overrides_the_models():
    assert judge("the damn build", thresholds={"toxic": 0.95}).action == "passed"


@pytest.mark.parametrize("mode", ["substitute", "mask", "remove"])
def test_an_allowed_word_is_never_edited_or_flagged(mode):
    alone = judge("damn good pie", mode=mode, allow=["Damn"])
    assert (alone.action, alone.flagged, alone.output) == ("passed", False, "damn good pie")
    beside = judge("damn good fucking pie", mode=mode, allow=["damn"])
    assert beside.action == "rewritten"
    assert beside.output.startswith("damn good ")
    assert "fucking" not in beside.output


def test_an_allowed_word_does_not_excuse_a_threat_beside_it():
    assert judge("damn, I'll stab you", allow=["damn"]).reason == "threat"


def test_own_rules_come_first_and_the_longest_wins():
    rules = ["frak => forget", "frak up => slip up", "(shit) happens => life"]
    assert judge("I frak up, shit happens", rules=rules).output == "I slip up, life happens"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('\nrules = [\n  "a => b",\n  "frak -> mess",\n]', "line 4: 'frak -> mess': a rule reads"),
        ('rules = [\n"@nowhere => x"]', "line 2: .* there is no class @nowhere"),
        ('rules = [\n"a/b => x/y/z"]', "line 2: .* as many forms"),
        ('allow = [\n"fine",\n" "]', "an allowed phrase has"),
        ("[thresholds]\ntoxic = 0.5\ntoxik = 0.5", "line 3: 'toxik': no such label"),
        ("[thresholds]\ntoxic = 50", "line 2: thresholds.toxic"),
        ("# a note on mdoe\nmdoe = 'mask'", "line 2: mdoe: unknown name"),
        ("[community.kids]\nblok = []", "line 2: community.kids.blok: unknown name"),
        ("[community.kids]\nwithhold = ['toxik']", "line 2: 'toxik': no such label"),
        ("[community.kids]\n[community.Kids]", "line 2: 'Kids': each community"),
        ("block = [' ']", "line 1: block"),
        ("version = 2", "line 1: version"),
        ("mode = mask", "not valid TOML.*line 1"),
    ],
)
def test_a_bad_policy_is_reported_with_its_line(tmp_path, content, message):
    (tmp_path / "policy.toml").write_text(content)
    with pytest.raises(UnbarbError, match=message):
        Moderator(Keywords(), tmp_path / "policy.toml")


def test_the_example_policy_works():
    moderator = Moderator(Keywords(), ROOT / "examples" / "policy.toml")
    assert moderator.moderate(["Damn, fucking brilliant"])[0].output == "Damn, absolutely brilliant"


def test_other_languages_are_held_unless_the_policy_passes_them():
    model = Keywords()
    model.english_only = True
    assert judge("Добрый день", model).action == "unsupported"
    assert judge("Добрый день", model, pass_unsupported=True).output == "Добрый день"
    assert judge("Ты damn дурак", model).action == "withheld"


class Careful:
    """Tells swearing from insults and threats, as the default model does."""

    labels = ("toxic", "obscene", "insult", "threat", "sexual")
    version = "1"
    thresholds = dict.fromkeys(labels, 0.5)

    def score(self, texts):
        return [self._scores(text.lower()) for text in texts]

    def _scores(self, text):
        patterns = {
            "obscene": "fuck|shit|damn",
            "insult": "idiot|retard|your parents regret",
            "threat": "kill|find your house",
            "sexual": "your thighs",
        }
        scores = {label: 0.9 * bool(re.search(words, text)) for label, words in patterns.items()}
        return scores | {"toxic": max(scores.values())}


@pytest.mark.parametrize("model", [Careful(), Keywords("kill idiot")])
def test_an_allowed_word_passes_unless_it_is_the_abuse(model):
    allow = ["kill", "idiot"]
    assert judge("Just kill the process", model, allow=allow).action == "passed"
    for text in ("go kill yourself", "Read the docs, you idiot"):
        assert judge(text, model, allow=allow).action == "withheld"


def test_a_threat_made_with_an_allowed_word_is_withheld():
    assert judge("I will kill Sam tonight", Careful(), allow=["kill"]).reason == "threat"


@pytest.mark.parametrize("model", [Careful(), Keywords("fucking shit fuck idiot")])
def test_swearing_can_be_allowed_where_it_attacks_nobody(model):
    for text in ("This is fucking great", "Why did I shit the sofa"):
        result = judge(text, model, swearing="allow")
        assert (result.output, result.flagged, result.advice) == (text, False, None)
    assert judge("Read it, you fucking idiot", model, swearing="allow").output == "Read it"
    assert judge("Nice fucking photo, wetback", model, swearing="allow").reason == "slur"


def test_swearing_with_no_substitute_is_masked_and_not_lost():
    assert judge("Why did I shit the damn sofa", Careful()).output == "Why did I **** the sofa"


def test_an_own_rule_fires_though_the_post_is_not_flagged():
    rules = ["noob => beginner", "ratio => !abuse"]
    result = judge("A crap day for a n00b", rules=["noob/n00b => beginner"])
    assert (result.action, result.output) == ("rewritten", "A crap day for a beginner")
    assert judge("Lovely ratio", rules=rules).reason == "a rule of the policy"
    both = judge("The noob is damn good", Careful(), rules=rules, swearing="allow")
    assert both.output == "The beginner is damn good"


@pytest.mark.parametrize(
    "text",
    [
        "You're not an idiot for asking",
        "The Idiot is a novel",
        "My boss called me an idiot today",
        "I'm such an idiot",
    ],
)
def test_a_name_that_is_denied_reported_or_a_title_is_left_alone(text):
    assert judge(text, Careful()).action == "passed"


@pytest.mark.parametrize("text", ["I'm not an idiot like you", "The Idiot is in charge"])
def test_a_name_that_only_looks_harmless_is_not(text):
    assert judge(text, Careful()).flagged


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The total on line 4 is wrong. Your parents regret you.",
            "The total on line 4 is wrong. […]",
        ),
        ("Your parents regret you, but the map is out of date", "[…] but the map is out of date"),
        (
            "The damn link is dead again\n**Your parents regret you**",
            "The link is dead again\n**[…]**",
        ),
        ("If you really believe that, your parents regret you", None),
        ("Wrong. Your parents regret you.", None),
        ("Forty and still in the box room. Your parents regret you.", None),
        ("your little cafe went bust, your parents regret you", None),
        ("Is that really the best line? Your parents regret you.", None),
        ("Get back to the back of the queue. Your parents regret you.", None),
        ("Your parents regret you. The map is out of date. Your parents regret you.", None),
        ("The snowflake total on line 4 is wrong. Your parents regret you.", None),
        ("you stupid idiot, nobody wants you here", None),
        ("The total on line 4 is wrong. I'll find your house.", None),
        ("The total on line 4 is wrong. Show me your thighs.", None),
        ("The total on line 4 is wrong. Go home, wetback.", None),
    ],
)
def test_a_civil_point_is_kept_beside_an_insult_but_not_beside_worse(text, expected):
    assert judge(text, Careful()).output == expected


@pytest.mark.parametrize(
    ("text", "reason", "advice"),
    [
        ("I'll find your house", "threat", "threat"),
        ("Your parents regret you", "an insult that no edit removes", "about the person"),
        ("Fix the damn build", None, "swearing"),
        ("Nice photo, wetback", "slur", "slur"),
    ],
)
def test_the_reason_is_true_and_the_advice_says_what_to_change(text, reason, advice):
    result = judge(text, Careful())
    assert result.reason == reason
    assert advice in result.advice


def test_a_score_under_its_threshold_is_not_given_as_if_it_had_reached_it():
    reason = judge("damn [threat=0.45]", Tagged()).reason
    assert reason == "flagged, and near the threshold for threat"


COMMUNITIES = """
block = ["glorp", "spoiler"]
allow = ["damn"]
[community.Gaming]
swearing = "allow"
allow = ["spoiler"]
[community.kids]
mode = "mask"
allow = []
block = ["beer"]
"""


def test_each_community_has_its_own_keys_and_inherits_the_rest(tmp_path):
    (tmp_path / "policy.toml").write_text(COMMUNITIES)
    moderator = Moderator(Careful(), tmp_path / "policy.toml")
    texts = ["damn fine", "so fucking fine", "a glorp", "a spoiler", "a beer"]
    expected = {
        None: ["damn fine", "so fine", None, None, "a beer"],
        "other": ["damn fine", "so fine", None, None, "a beer"],
        "gaming": ["damn fine", "so fucking fine", None, "a spoiler", "a beer"],
        "kids": ["**** fine", "so ******* fine", None, None, None],
    }
    posts = [Post(source="s", id="1", text=t, community=c) for t in texts for c in expected]
    results = moderator.moderate(posts)
    assert {c: [r.output for r in results if r.community == c] for c in expected} == expected


def test_the_command_line_applies_a_communitys_policy(tmp_path):
    (tmp_path / "policy.toml").write_text(COMMUNITIES)
    (tmp_path / "posts.csv").write_text("text,community\na beer,kids\na beer,gaming\n")
    common = ("--model", "plugins_for_tests:Keywords", "--policy", tmp_path / "policy.toml")
    results = lines(unbarb("run", tmp_path / "posts.csv", *common).stdout)
    assert [result["action"] for result in results] == ["withheld", "passed"]
    shown = unbarb("check", "a beer", "--community", "kids", *common).stdout.decode()
    assert "does not allow" in shown


@pytest.mark.parametrize(("column", "warnings"), [("section", 1), ("community", 0)])
def test_a_run_says_when_no_post_names_a_community_for_the_policy(tmp_path, column, warnings):
    (tmp_path / "policy.toml").write_text(COMMUNITIES)
    (tmp_path / "posts.csv").write_text(f"text,{column}\na beer,kids\na beer,gaming\n")
    options = ("--model", "plugins_for_tests:Keywords", "--policy", "policy.toml")
    log = unbarb("run", "posts.csv", *options, "--batch-size", 1, cwd=tmp_path).stderr
    assert log.count(b"--community-column") == warnings
