from plugins_for_tests import Keywords, Polyglot
from unbarb_classifier.models.model import Model


class EnglishOnly(Polyglot):
    english_only = True


def test_a_named_language_reaches_a_plugin_that_takes_one():
    assert Model(Polyglot()).score(["hi"])[0]["toxic"] == 0
    assert Model(Polyglot()).score(["hi"], "pt")[0]["toxic"] == 0.2
    assert Model(Keywords()).score(["idiot"], "pt")[0]["toxic"] == 0.9


def test_a_model_judges_the_languages_that_its_plugin_claims():
    def judged(plugin):
        return [code for code in ("und", "en", "hi-Latn", "th") if Model(plugin).judges(code)]

    assert judged(EnglishOnly()) == ["und", "en"]
    assert judged(Polyglot()) == ["und", "en", "hi-Latn"]
    assert judged(Keywords()) == ["und", "en", "hi-Latn", "th"]
