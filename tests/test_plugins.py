import math
import random

import pytest

from conftest import unbarb
from plugins_for_tests import Counting, Keywords
from unbarb import Moderator, UnbarbError, check_classifier, check_source
from unbarb_classifier.models.cores import usable_cores
from unbarb_shared.errors import require


def answering(answer):
    model = Keywords()
    model.score = answer
    return model


def test_a_label_that_the_model_lacks_is_null():
    [scores] = Moderator(Keywords()).score(["hello"])
    assert (scores["toxic"], scores["insult"]) == (0.1, None)


def test_a_models_own_label_can_flag():
    model = answering(lambda texts: [{"spam": 0.8} for _ in texts])
    model.labels, model.thresholds = ["spam"], {"spam": 0.7}
    [result] = Moderator(model).moderate(["buy now"])
    assert (result.action, result.scores["spam"]) == ("withheld", 0.8)


@pytest.mark.parametrize(
    "answer",
    [[], [{"toxic": 0.1}], [{"toxic": math.nan, "threat": 0}], [{"toxic": 3, "threat": 0}]],
)
def test_nonsense_from_a_model_is_never_a_pass(answer):
    with pytest.raises(UnbarbError, match="Keywords@1"):
        Moderator(answering(lambda texts: answer)).moderate(["hello"])


def test_options_are_typed_by_the_plugins_annotations():
    with pytest.raises(UnbarbError, match="option delay"):
        Moderator("plugins_for_tests:Keywords", model_options={"delay": "soon"})


def test_the_conformance_checks_accept_sound_plugins_and_catch_unsound_ones():
    check_classifier(Keywords())
    check_source(lambda: Counting("10"))
    with pytest.raises(AssertionError, match="depends on the other texts"):
        check_classifier(
            answering(lambda ts: [{"toxic": random.random(), "threat": 0} for _ in ts])
        )

    class Forgetful(Counting):
        def read(self, cursor=None):
            return super().read()

    with pytest.raises(AssertionError, match="just after that post"):
        check_source(lambda: Forgetful("10"))


def test_a_missing_extra_is_named():
    with pytest.raises(UnbarbError, match="its 'hf' extra"):
        require("not_installed_anywhere", "hf")


def test_a_containers_quota_caps_the_threads(tmp_path):
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == usable_cores(tmp_path / "none")
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1


def test_the_python_interface_accounts_for_every_item():
    moderator = Moderator(Keywords())
    results = moderator.moderate(["hi \ud83d", " ", None, math.nan, 5, "x" * 100_001])
    assert [r.action for r in results] == ["passed", *["skipped"] * 3, "error", "error"]
    with pytest.raises(TypeError, match="a list of texts"):
        moderator.score("one text")


@pytest.mark.parametrize(("source", "delivered"), [("Breaks:2", 2), ("Counting:s3cret", 0)])
def test_a_source_that_fails_gets_one_line_after_its_posts(source, delivered):
    done = unbarb("extract", f"plugins_for_tests:{source}", status=1)
    [line] = done.stderr.decode().splitlines()
    assert "source 'plugins_for_tests' failed with" in line and "s3cret" not in line
    assert len(done.stdout.splitlines()) == delivered
