"""What the neutralizer decides, under a model whose scores are known."""

import pytest

from conftest import ROOT
from plugins_for_tests import Keywords
from unbarb import Moderator, Policy, UnbarbError


def judge(text, model=None, **policy):
    return Moderator(model or Keywords(), Policy(**policy)).moderate([text])[0]


def test_a_post_that_is_not_flagged_is_not_edited():
    result = judge("What a crap day")
    assert (result.action, result.output, result.edits) == ("passed", "What a crap day", [])


def test_a_threat_is_withheld_though_another_label_scored_higher():
    result = judge("I'll stab you, idiot")
    assert (result.action, result.reason, result.output) == ("withheld", "threat", None)
    assert result.spans[-1] == (15, 20)


def test_a_slur_is_withheld_though_the_model_missed_the_hate():
    assert judge("the damn wetbacks are here").reason == "identity_hate"


def test_a_rewrite_that_is_still_flagged_is_withheld():
    result = judge("Fix the damn frak")
    assert (result.action, result.reason) == ("withheld", "abuse that no substitution removes")


def test_mild_words_are_edited_only_when_the_post_needs_it():
    assert judge("A damn pathetic show").output == "A pathetic show"
    assert judge("A damn pathetic show", Keywords("damn pathetic")).output == "A sad show"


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
