"""Generated training text: contrasts from a grammar, and real posts with a word changed."""

import random
import re
import tomllib
from importlib.resources import files

import pandas as pd

from recipes.default_model.corpus import IDENTITY, RUDE

_INNERMOST = re.compile(r"\{([^{}]*)\}")
_A_BEFORE_VOWEL = re.compile(r"\b([Aa]) (?=[aeioAEIO]|ug|un[nt])")
_PERSON = re.compile(
    r"\b(?:(?<=my )|(?<=a )|(?<=the )|(?<=these )|(?<=our )|(?<=some )|(?<=of )|(?<=for ))"
    r"(?=(?:people|friends?|guys?|girls?|family|kids?|man|woman|men|women|folks|couple|person"
    r"|boys?|community|students?|fans?|brother|sister|dude|lady)\b)"
)
_DESCRIBED = re.compile(
    r"\b(?:so|very|an?|most|truly|absolutely|my|this|these) ([a-z]{2,}"
    r"(?:ful|ous|ive|able|ible|ant|ic|al|ed|some|[^aeoltr]y))\b"
)
_GROUP = re.compile(
    r"\b(?:(?:black|gay|trans|disabled|white|asian|jewish|muslim|chinese) people"
    r"|muslims|jews|immigrants|refugees|blacks|gays)\b",
    re.IGNORECASE,
)


class Grammar:
    """Fills the frames of `contrasts.toml`."""

    def __init__(self, seed: int) -> None:
        source = tomllib.loads(files(__package__).joinpath("contrasts.toml").read_text("utf-8"))
        self.families = source["families"]
        self.random = random.Random(seed)
        self.slots = {
            name: words.split() if isinstance(words, str) else words
            for name, words in source["slots"].items()
        }

    def learn_from(self, corpus: pd.DataFrame) -> None:
        """Fill three slots with real sentences and words."""
        short = corpus[~corpus.held_out & corpus.text.str.fullmatch(r'[^{}"\n]{15,90}')]
        hate = short.text[(short.set == "dynahate") & (short.identity_hate > 0.5)]
        self.slots["hate"] = [t for t in hate if IDENTITY.search(t) and not RUDE.search(t)]
        self.slots["calm"] = list(short.text[(short.set == "plain_reddit") & (short.toxic < 0.003)])
        slights = {*self.slots["bad"], "horrific", "typical", "mental", "materialistic"}
        kindly = _kindly_words(corpus[~corpus.held_out])
        self.slots["kindly"] = [word for word in kindly if word not in slights]

    def fill(self, frame: str) -> str:
        """One random sentence in this frame."""
        while "{" in frame:
            frame = _INNERMOST.sub(self._pick, frame)
        return _A_BEFORE_VOWEL.sub(r"\1n ", frame.replace("_", " "))

    def _pick(self, slot: re.Match[str]) -> str:
        choices = slot[1].split("|") if "|" in slot[1] else self.slots[slot[1]]
        return str(self.random.choice(choices))


def _kindly_words(corpus: pd.DataFrame) -> list[str]:
    """Words that follow "so", "such a" and the like, in tweets that are friendly on average."""
    tweets = corpus[corpus.set == "plain_tweets"]
    words = tweets.text.str.lower().map(_DESCRIBED.findall)
    uses = tweets.assign(word=words, calm=tweets.toxic < 0.03).explode("word").groupby("word").calm
    return sorted(uses.mean().index[(uses.mean() >= 0.8) & (uses.size() >= 2)])


def generate(corpus: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Training rows, shaped like the corpus."""
    grammar = Grammar(seed)
    grammar.learn_from(corpus)
    real = corpus[~corpus.held_out]
    parts = [
        contrasts(grammar),
        _with_a_group_named(real, grammar),
        _regrouped(real, grammar),
        _buried(real, grammar),
    ]
    return pd.concat(parts, ignore_index=True).drop_duplicates("text")


def contrasts(grammar: Grammar) -> pd.DataFrame:
    """Sentences of every family, with their targets."""
    rows = []
    for family in grammar.families.values():
        for frame in grammar.random.choices(family["frames"], k=family["count"]):
            text = grammar.fill(frame + grammar.random.choice(["", "", ".", ".", ".", "!"]))
            rows.append({"text": text.replace("?.", "?"), **family["targets"]})
    return pd.DataFrame(rows).assign(set="contrasts", held_out=False)


def _with_a_group_named(corpus: pd.DataFrame, grammar: Grammar) -> pd.DataFrame:
    """A friendly post stays friendly when "my friend" becomes "my Muslim friend"."""
    calm = corpus[(corpus.set == "plain_tweets") & (corpus.toxic < 0.002)]
    calm = calm[calm.text.map(lambda text: bool(_PERSON.search(text)))]
    named = [_PERSON.sub(grammar.fill("{identity} "), text, count=1) for text in calm.text]
    return calm.assign(text=named, set="group_named", identity_hate=0.0)


def _regrouped(corpus: pd.DataFrame, grammar: Grammar) -> pd.DataFrame:
    """Hate, and its harmless twin, keep their labels when the group changes."""
    rows = corpus[corpus.set == "dynahate"]
    rows = rows[rows.text.map(lambda text: len(text) < 140 and len(_GROUP.findall(text)) == 1)]
    swapped = [_GROUP.sub(grammar.fill("{groups}"), text) for text in rows.text]
    return rows.assign(text=swapped, set="regrouped")


def _buried(corpus: pd.DataFrame, grammar: Grammar) -> pd.DataFrame:
    """A short post keeps its labels in the middle of a calm, long one."""
    short = corpus[(corpus.text.str.len() < 70) & corpus.set.isin(["jigsaw", "dynahate"])]
    clear = short[(short.toxic > 0.8) | (short.toxic < 0.01)]
    rows = clear.sample(2000, random_state=grammar.random.randrange(2**32))
    texts = []
    for text in rows.text:
        sentences = [grammar.fill("{calm}") for _ in range(grammar.random.randint(3, 8))]
        sentences.insert(grammar.random.randint(0, len(sentences)), text)
        texts.append(" ".join(sentences))
    return rows.assign(text=texts, set="buried")
