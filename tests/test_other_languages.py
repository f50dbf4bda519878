"""How the neutralizer treats posts that are not English, under a model whose scores are known."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import unbarb_neutralizer
from unbarb import Policy
from unbarb_neutralizer.languages.folder import Language, folders
from unbarb_neutralizer.stage import Neutralize
from unbarb_shared.errors import ConfigError
from unbarb_shared.records import ScoredPost, apply_edits

LABELS = ("toxic", "obscene", "insult", "threat", "identity_hate")
SWEARING = ("toxic", "obscene")


class Checker:
    """Finds nothing in a rewrite but the words that it is given, and notes what it was shown."""

    labels = LABELS
    version = "checker@1"
    thresholds = dict.fromkeys(LABELS, 0.5)

    def __init__(self, *words):
        self.words, self.shown = words, []

    def score(self, texts):
        self.shown += texts
        return [{"toxic": 0.9 * any(word in text for word in self.words)} for text in texts]


def judge(text, language, labels=SWEARING, model=None, foreign=False, **policy):
    model = model or Checker()
    scores = {label: 0.9 * (label in labels) for label in LABELS}
    post = ScoredPost(
        source="test", id="1", text=text, scores=scores, model=model.version,
        thresholds=model.thresholds, language=language, foreign=foreign,
    )  # fmt: skip
    return Neutralize(model, Policy(**policy))([post])[0]


def cases(table):
    return [tuple(map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


MASKED = cases("""
    pt      | esse ônibus é lento pra caralho | esse ônibus é lento pra *******
    pt-BR   | PQP, que fila                   | ***, que fila
    fr      | Le train est en retard, putain  | Le train est en retard, ******
    fr      | j'ai fait d'énormes conneries   | j'ai fait d'énormes *********
    de      | Die Bahn hat Scheißlaune        | Die Bahn hat ***********
    de      | SCHEISSE, die Sonne ist weg     | ********, die Sonne ist weg
    de      | das ist fucking teuer           | das ist ******* teuer
    it      | che caldo, cazzooo              | che caldo, *******
    nl      | wat een kutfiets                | wat een ********
    sv      | bussen är jävligt sen           | bussen är ******* sen
    pl      | ale gowno z tego wyszło         | ale ***** z tego wyszło
    pl      | k**wa, znowu pada               | *****, znowu pada
    cs      | ten zasranej výtah nejede       | ten ******** výtah nejede
    ru      | как же всё заeбало              | как же всё *******
    ru      | ну и п.и.з.д.е.ц сегодня        | ну и *********** сегодня
    uk      | цей дощ заїбав, блять           | цей дощ ******, *****
    tr      | SİKTİR, yine geç kaldım         | ******, yine geç kaldım
    tr      | işin bokunu çıkardık            | işin ****** çıkardık
    ar      | تعبت من الزحمة والخَرا          | تعبت من الزحمة *******
    hi      | ठंड से गाँड जम गई               | ठंड से **** जम गई
    hi-Latn | traffic me gaand lag gayi       | traffic me ***** lag gayi
    id      | macetnya parah, bangsatlah      | macetnya parah, **********
    zh      | 今天真他妈的冷                  | 今天真***冷
    zh-Hant | 操，又下雨tmd                   | *，又下雨***
    ja      | この電車ｸｿ遅い                  | この電車**遅い
    ko      | 버스가 지랄맞게 안 오네         | 버스가 **** 안 오네
    fi      | tämä on fucking kallis          | tämä on ******* kallis
""")


@pytest.mark.parametrize(("language", "text", "output"), MASKED)
def test_swearing_is_masked(language, text, output):
    result = judge(text, language)
    assert (result.action, result.output, result.language) == ("rewritten", output, language)


@pytest.mark.parametrize(
    ("language", "text"),
    cases("""
        es | Compré un cono de helado
        es | Trabaja de pinche de cocina
        es | El cura repartió la hostia consagrada
        pt | O cágado e o pica-pau
        fr | Un pique-nique dans le cul-de-sac
        fr | Le train est en retard
        de | Die Nachbarschaft ist dick im Marsch nach Warschau
        sv | Filmen är slut klockan sex
        nl | Hij doet kankeronderzoek, die kant op
        pl | Podsłuchuje sąsiadów
        ru | Не надо оскорблять и колебаться, застрахуйте рубля на три
        tr | SIK SIK sıkıntı çıkıyor, götür beni
        ar | كسر الزبون زبدية في الواحة
        zh | 我妈妈的体操操作很好，草地也绿
        ja | よくそう言うけど、バケツとパチンコとジャクソン
        ko | 다시 발표한 전염병의 시발점
        de | Siehe https://example.org/scheisse von @arsch und `kacke`
    """),
)
def test_innocent_words_are_never_edited_or_blamed(language, text):
    result = judge(text, language)
    assert (result.action, result.spans, result.labels) == ("withheld", [], list(SWEARING))


def test_a_masked_post_is_checked_without_the_masked_words():
    model = Checker("nul")
    assert judge("Putain, ce film est nul", "fr", model=model).action == "withheld"
    assert model.shown[0] == "Ce film est nul"


@pytest.mark.parametrize("mode", ["substitute", "mask", "remove"])
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("putain, personne ne t'aime", ("toxic", "obscene", "insult")),
        ("putain, je sais où tu habites", ("obscene", "threat")),
        ("putain, tu es un connard", ("toxic",)),
    ],
)
def test_an_attack_is_withheld_though_it_swears_too(text, labels, mode):
    result = judge(text, "fr", labels, mode=mode)
    assert (result.action, result.output) == ("withheld", None)
    assert result.spans[0] == (0, 6)


@pytest.mark.parametrize(
    ("language", "slur"),
    cases("""
        es | maricon
        es | moros de mierda
        pt | travecos
        fr | bougnoules
        de | Scheißneger
        it | froci
        nl | geitenneukers
        sv | svartskallar
        pl | czarnuchy
        cs | buzeranti
        ru | чурками
        uk | підарасів
        tr | ibneler
        ar | والمخنثين
        hi | भीमटों
        hi-Latn | katuon
        id | bencong
        zh | 那些黑鬼啊
        ja | あのチャンコロが
        ko | 짱깨들은
    """),
)
def test_a_slur_is_withheld_though_the_model_saw_only_swearing(language, slur):
    assert judge(f"wtf {slur}", language, mode="mask").reason == "slur"


@pytest.mark.parametrize(
    ("language", "text", "output"),
    cases("""
        fr | On m'a traité de bougnoule hier | On m'a traité de ********* hier
        ko | 누가 저를 짱깨라고 불렀어요     | 누가 저를 **** 불렀어요
        zh | 有人叫我台巴子，很难过          | 有人叫我***，很难过
        pl | Odpadł mi pedał w rowerze       | Odpadł mi pedał w rowerze
        de | Die Daten liegen in Mongo       | Die Daten liegen in Mongo
    """),
)
def test_only_a_sure_slur_is_masked_in_a_post_that_is_not_flagged(language, text, output):
    assert judge(text, language, labels=()).output == output


def test_a_slur_with_an_innocent_sense_counts_once_the_post_is_flagged():
    assert judge("Kurwa, co za pedał", "pl").reason == "slur"


def test_an_attack_is_not_cut_out_by_english_grammar():
    text = "Le fichier est dans le dossier partagé depuis lundi. Tu es un connard."
    assert judge(text, "fr", ("insult",)).action == "withheld"


SPANISH = cases("""
    Apaga la puta alarma                   | Apaga la alarma
    Vuelvo a ese puto atasco               | Vuelvo a ese atasco
    Putos mosquitos, no duermo             | Dichosos mosquitos, no duermo
    Pinches obras, no duermo               | Dichosas obras, no duermo
    ¿Dónde coño está el mando?             | ¿Dónde está el mando?
    ¡Joder, qué susto!                     | ¡Caramba, qué susto!
    Ya voy, coño.                          | Ya voy.
    Son unas fotos cojonudas               | Son unas fotos estupendas
    Es un plan cojonudo                    | Es un plan estupendo
    Tengo unos horarios de mierda          | Tengo unos horarios horribles
    Tengo un hambre de cojones             | Tengo un hambre tremenda
    Perdón, la cagamos ayer                | Perdón, metimos la pata ayer
    Me valió madres el examen              | Me dio igual el examen
    Quedo bien chingon                     | Quedo bien estupendo
    No digas boludeces                     | No digas tonterías
    El wifi anda como el orto              | El wifi anda fatal
    ESTOY HASTA LOS COJONES                | ESTOY HASTA LA CORONILLA
    Soy una idiota, perdí el tren          | Soy una tonta, perdí el tren
    Que m1erda de semana                   | Que porquería de semana
    Me duele el coño desde ayer            | Me duele el **** desde ayer
""")


@pytest.mark.parametrize(("text", "output"), SPANISH)
def test_spanish_is_reworded(text, output):
    assert judge(text, "es").output == output


def test_a_name_that_is_only_thrown_goes():
    result = judge("¡Imbécil! El archivo está en la otra carpeta, idiota.", "es", ("insult",))
    assert result.output == "El archivo está en la otra carpeta."
    assert {edit.rule for edit in result.edits} == {"es.name_calling.thrown"}


@pytest.mark.parametrize(
    "text",
    [
        "Eres un puto imbécil",
        "Gracias por nada, hijo de la gran puta",
        "Tu jefe es una mierda",
        "Es, sencillamente, idiota.",
        "Andate a la mierda con tus ideas",
        "¡Gilipollas!",
    ],
)
def test_a_spanish_attack_is_not_softened(text):
    assert judge(text, "es").action == "withheld"


def test_a_spanish_insult_is_not_masked():
    assert judge("Hablas con el culo", "es", ("insult",)).action == "withheld"


def test_english_articles_are_not_mended_in_another_language():
    assert judge("Voy a puto Oviedo", "es", rules=["puto =>"]).output == "Voy a Oviedo"


@pytest.mark.parametrize("language", ["en", "und", "en-GB"])
def test_english_rules_serve_english_and_unknown_languages(language):
    assert judge("Fix the damn build", language).output == "Fix the build"


def test_the_policy_holds_in_other_languages():
    assert judge("Merde, il pleut", "fr", allow=["merde"]).action == "passed"
    assert judge("Merde, il pleut", "fr", swearing="allow").action == "passed"
    assert judge("Merde, quel connard", "fr", swearing="allow").action == "withheld"
    assert judge("Il pleut à Évry", "fr", (), block=["évry"]).action == "withheld"
    assert judge("Merde, il pleut", "fr", mode="remove").output == "Il pleut"
    assert judge("今天真他妈的冷", "zh", mode="remove").output == "今天真冷"
    assert judge("Merde, il pleut", "fr", mask="partial").output == "M*rde, il pleut"
    rules = ["(il) @verb => he", "pleut ~> rains", "purée => zut"]
    [edit] = judge("Purée, il pleut", "fr", rules=rules).edits
    assert (edit.replacement, edit.rule) == ("Zut", "policy.3")


@pytest.mark.parametrize(
    ("language", "name"), [("fi", "Finnish"), ("und", "this language"), ("xx", "the language xx")]
)
def test_a_language_that_the_model_cannot_judge_is_named(language, name):
    harmless = judge("Hyvää huomenta", language, (), foreign=True)
    assert (harmless.action, harmless.reason) == ("unsupported", f"the model cannot judge {name}")
    flagged = judge("fucking huomenta", language, foreign=True)
    assert flagged.action == "withheld"
    assert name in flagged.reason


PIECES = [
    *(word for row in MASKED for word in row[1].split()),
    *(word for row in SPANISH for word in row[0].split()),
    *" \n,.¡!¿?#*`\u200b\u0301😀",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=12),
    st.sampled_from(["", " "]),
    st.sampled_from(["es", "es", "de", "tr", "ar", "zh", "ja", "ko"]),
    st.sampled_from(["substitute", "mask", "remove"]),
)
def test_edits_and_spans_lie_in_order_within_the_text(pieces, gap, language, mode):
    text = gap.join(pieces)
    result = judge(text, language, mode=mode)
    for spans in (result.spans, [(edit.start, edit.end) for edit in result.edits]):
        bounds = [0, *(bound for span in spans for bound in span), len(text)]
        assert bounds == sorted(bounds)
    if result.action == "rewritten":
        assert apply_edits(text, result.edits) == result.output


@pytest.mark.parametrize("code", sorted(folders()))
def test_every_folder_loads_and_lists_swearing_and_slurs(code):
    passes = Language(folders()[code]).passes.values()
    names = {entry.rule.name for rules in passes for entries in rules.values() for entry in entries}
    assert {"swearing", "hate"} <= {name.rpartition(".")[2] for name in names}


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("words.txt", "[swering]\nperkele", "the sections are"),
        ("words.txt", "[swearing]\nvit{tu/un", "unpaired brace"),
        ("words.txt", "[swearing]\nvit{@case}", "not defined"),
        ("words.txt", "[swearing]\n*voi vittu*", "one word"),
        ("words.txt", "[alike]\nää=a", "one letter"),
        ("words.txt", "[include]\nzz", "zz"),
        ("idioms.rules", "(vittu) @noun =>", "no class @noun"),
        ("idioms.rules", "vittu ~> voi", "only English"),
        ("idiom.rules", "vittu => voi", "the files of rules are"),
    ],
)
def test_a_mistake_in_a_folder_names_its_file(tmp_path, name, content, problem):
    (tmp_path / "words.txt").touch()
    (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(ConfigError, match=f"{name}.*{problem}"):
        Language(tmp_path)


def run_python(program, *paths):
    path = os.pathsep.join(map(str, [*paths, Path(__file__).parent]))
    command = [sys.executable, "-c", program]
    environment = os.environ | {"PYTHONPATH": path}
    return subprocess.check_output(command, env=environment, text=True).strip()


def test_a_new_folder_is_found_without_any_code(tmp_path):
    package = Path(unbarb_neutralizer.__file__).parent
    finnish = shutil.copytree(package, tmp_path / package.name) / "languages" / "fi"
    finnish.mkdir()
    (finnish / "words.txt").write_text("[swearing]\npaska*")
    (finnish / "idioms.rules").write_text("^ voi vittu $ => voi ei")
    program = """
from test_other_languages import judge
for text in "Paskaa kahvia", "Voi vittu, sataa":
    print(judge(text, "fi").output)
"""
    assert run_python(program, tmp_path).splitlines() == ["****** kahvia", "Voi ei, sataa"]


def test_an_english_run_loads_no_other_language():
    program = """
import sys
from pathlib import Path
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(Path(str(details[0]))))
from plugins_for_tests import Keywords
from unbarb import Moderator
print(Moderator(Keywords()).moderate(["Fix the damn build"])[0].output)
print(*{path.parts[path.parts.index("languages") + 1] for path in opened if path.suffix in
    (".txt", ".rules") and "languages" in path.parts})
print("unbarb_neutralizer.languages.folder" in sys.modules)
"""
    assert run_python(program).splitlines() == ["Fix the build", "en", "False"]


def test_a_slur_in_a_post_that_is_not_flagged_is_masked():
    assert judge("Schönes Foto, Kanake", "de", labels=()).output == "Schönes Foto, ******"
