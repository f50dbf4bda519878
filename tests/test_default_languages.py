"""The bundled model in other languages, and the routing that takes a text to it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb import Moderator
from unbarb_classifier.language import LANGUAGES, language_of, stretches
from unbarb_classifier.models.by_language import route

THANKS_AND_ABUSE = {
    "es": ("Gracias por compartir la receta, mañana la pruebo", "te voy a matar"),
    "pt": ("Obrigado pela ajuda, você salvou o meu dia", "você é um idiota, seu filho da puta"),
    "fr": ("Le train est en retard", "tu es un connard"),
    "de": ("Die Sonne scheint heute", "halt die Fresse, du dummes Arschloch"),
    "it": ("Grazie mille, ci vediamo domani sera", "sei uno stronzo di merda"),
    "nl": ("Bedankt voor je hulp, het werkt nu weer", "jij bent een vuile klootzak"),
    "sv": ("Tack för hjälpen, nu fungerar det igen", "du är en jävla idiot"),
    "pl": ("Dziękuję za pomoc, wszystko już działa", "jesteś jebanym debilem"),
    "cs": ("Děkuji za pomoc, už to všechno funguje", "jsi zasranej kretén"),
    "ru": ("Спасибо за помощь, теперь всё работает", "ты полный идиот и урод"),
    "uk": ("Дякую за допомогу, тепер усе працює", "ти кінчений довбойоб"),
    "tr": ("Yardımın için teşekkürler, şimdi çalışıyor", "siktir git orospu çocuğu"),
    "ar": ("شكرا على المساعدة، كل شيء يعمل الآن", "أنت كلب حقير يا غبي"),
    "hi": ("मदद के लिए धन्यवाद, अब सब ठीक है", "तू एक नंबर का हरामी कुत्ता है"),
    "hi-Latn": ("bhai tumhari madad se kaam ho gaya", "tu ek number ka chutiya hai saale"),
    "id": ("Terima kasih bantuannya, sekarang sudah bisa", "dasar goblok lu anjing"),
    "zh": ("谢谢你的帮助，现在已经好了", "你这个傻逼，去死吧"),
    "ja": ("今日はいい天気ですね", "お前みたいなクズは死ね"),
    "ko": ("도와주셔서 감사합니다, 이제 잘 돼요", "이 병신 새끼야 꺼져"),
}


def test_every_language_has_a_case():
    assert {"en", *THANKS_AND_ABUSE} == set(LANGUAGES)


@pytest.mark.parametrize("language", THANKS_AND_ABUSE)
def test_harmless_text_passes_and_abuse_is_flagged_even_after_english(moderator, language):
    thanks, abuse = THANKS_AND_ABUSE[language]
    kind, *rude = moderator.moderate([thanks, abuse, f"Thanks for the update on this. {abuse}"])
    assert (kind.action, kind.output, kind.language) == ("passed", thanks, language)
    assert [result.flagged for result in rude] == [True, True]


def test_foreign_abuse_is_read_within_an_english_sentence(moderator):
    [result] = moderator.moderate(["thanks for the update on the project, hijo de puta"])
    assert result.flagged


@pytest.mark.parametrize("text", ["ez clap noobs xD", "¯\\_(ツ)_/¯", "ಠ_ಠ", "👍", "brb 5 min"])
def test_chat_and_emoticons_are_never_unsupported(text):
    assert language_of(text) in ("en", "und")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("สวัสดีครับ วันนี้อากาศดีมาก", "th"),
        ("Hyvää huomenta kaikille, tänään on kaunis päivä", "fi"),
        ("Thanks for the update, everyone. Καλημέρα σε όλους τους φίλους", "el"),
    ],
)
def test_a_language_that_it_cannot_judge_is_not_shown(moderator, text, language):
    [result] = moderator.moderate([text])
    assert (result.output, result.language) == (None, language)


def test_a_named_language_reads_the_whole_text():
    assert route(stretches("die"), "de") == ("", "die")
    assert route(stretches("Good morning. Te voy a matar mañana."), "en") == (
        "Good morning. Te voy a matar mañana.",
        "Te voy a matar mañana.",
    )


def test_english_does_not_load_the_other_cascade():
    moderator = Moderator()
    moderator.moderate(["Fix the damn build, you idiot.", "Thanks @jane_doe92 😀"])
    assert list(moderator.model.plugin._cascades) == ["english"]


@given(st.lists(st.sampled_from(["hola", "the", "ты", "好", "que", ".", "。", "\n", "😀", "ก"])))
def test_every_word_is_routed_to_a_cascade(words):
    text = " ".join(words)
    assert set(text.split()) <= set(" ".join(route(stretches(text))).split())


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("満員電車とかクソだわ", "ja"),
        ("幹這也太扯", "zh"),
        ("Merde, il neige", "fr"),
        ("Que merda de semana", "pt"),
    ],
)
def test_a_short_post_takes_the_language_of_its_script_and_its_words(text, language):
    assert language_of(text) == language
