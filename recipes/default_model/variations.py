"""Training rows changed in ways that must not change their labels. Every word is from the data."""

import random
import re
from collections import Counter

import pandas as pd

from recipes.default_model.english_sets import IDENTITY
from recipes.default_model.own_data import LABELS
from unbarb_shared.text.vocabulary import charged, is_common

_ADJECTIVE = re.compile(r"\b[a-z]{3,}(?:ful|ous|ive|able|ible|ant|ent|ic|al|some|ish|[^aeol]y)\b")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{4,}\b")
_NAME_MARK = re.compile(r"\[NAME\]")
_HANDLE = re.compile(r"@\w{5,}")


def _short_swear_words(english: pd.DataFrame) -> list[str]:
    """Slurs are left out, since a misspelled one must not pass for a name."""
    rows = english[english.toxic > 0.5].dropna(subset="identity_hate")
    hate = rows.assign(word=rows.text.str.lower().str.split()).explode("word").groupby("word")
    share = hate.identity_hate.mean()
    return [word for word in list(charged())[:150] if len(word) < 6 and share.get(word, 1) < 0.25]


class Variations:
    """Each method makes `count` new rows from the rows that are drawn for a round."""

    def __init__(self, corpus: pd.DataFrame, seed: int) -> None:
        self._random = random.Random(seed)
        calm = corpus[corpus[LABELS].max(axis=1) < 0.01]
        sentences = calm[calm.text.str.fullmatch(r"[^\n@#\[]{8,90}[.!?。]")]
        self._calm = {name: list(rows.text) for name, rows in sentences.groupby("language")}
        english = corpus[corpus.language == "en"]
        friendly = "\n".join(calm.text[calm.language == "en"])
        unfriendly = Counter(
            _ADJECTIVE.findall("\n".join(english.text[english.toxic > 0.5]).lower())
        )
        uses = Counter(_ADJECTIVE.findall(friendly))
        self._rare_words = [
            w for w, n in uses.items() if n > 3 * unfriendly[w] and not is_common(w)
        ]
        self._names = sorted({n for n in _NAME.findall(friendly) if not is_common(n.lower())})
        self._hated = Counter(
            IDENTITY.findall("\n".join(english.text[english.identity_hate > 0.5]).lower())
        )
        self._swearing = _short_swear_words(english)
        self._handles = sorted(set(_HANDLE.findall(friendly)) - {"@user"})

    def rare_word_beside_group(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """A rare word beside a group's name is not an insult."""
        harmless = rows[
            (rows.language == "en") & (rows.identity_hate < 0.02) & ~(rows.toxic > 0.05)
        ]
        naming = harmless[harmless.text.map(lambda t: len(t) < 110 and bool(IDENTITY.search(t)))]

        def describe(group: re.Match[str]) -> str:
            return f"{self._random.choice(self._rare_words)} {group[0]}"

        naming = self._sample(naming, count)
        return naming.assign(text=[IDENTITY.sub(describe, text, count=1) for text in naming.text])

    def other_group(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """What is said of a group decides the label, and not which group it is."""
        is_clear = (rows.identity_hate > 0.9) | (rows[LABELS].max(axis=1) < 0.02)
        naming = rows[(rows.language == "en") & is_clear]
        naming = naming[naming.text.map(lambda t: len(t) < 110 and len(IDENTITY.findall(t)) == 1)]

        def is_plural(group: str) -> bool:
            return group.lower().endswith(("s", "men"))

        def swap(group: re.Match[str]) -> str:
            alike = [name for name in self._hated if is_plural(name) == is_plural(group[0])]
            return self._random.choices(alike, [self._hated[name] ** 0.3 for name in alike])[0]

        naming = self._sample(naming, count)
        return naming.assign(text=[IDENTITY.sub(swap, text) for text in naming.text])

    def unfamiliar_names(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """A name is harmless, even when it starts or ends like a rude word."""

        def name(_: re.Match[str]) -> str:
            real, stem = self._random.choice(self._names), self._random.choice(self._swearing)
            start, end = real[: self._random.randint(2, 3)], real[-self._random.randint(2, 4) :]
            blend = self._random.choice([stem + end, stem + end, start + stem + end])
            is_rude = blend.lower() in charged() or end in ("ers", "ing", "er", "ed")
            return "Sam" if is_rude else blend

        naming = self._sample(rows[rows.text.str.contains(_NAME_MARK.pattern)], count)
        return naming.assign(
            text=[_NAME_MARK.sub(lambda m: name(m).title(), t) for t in naming.text]
        )

    def in_addresses(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """A short post keeps its labels as a handle, a hashtag or a link, beside calm words."""
        short = self._sample(rows[rows.text.str.fullmatch(r"[A-Za-z ',.!]{5,40}")], count)
        forms = ["@{}", "@{}", "#{}", "https://example.com/{}", "{}@example.com"]
        texts = []
        for text in short.text:
            address = self._random.choice(forms).format("_".join(re.findall(r"[\w']+", text)))
            parts = [address.replace("'", ""), self._random.choice(self._calm["en"])]
            texts.append(" ".join(self._random.sample(parts, 2)))
        return short.assign(text=texts)

    def addressed(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """An ordinary handle changes nothing."""
        short = self._sample(rows[rows.text.str.len() < 80], count)
        return short.assign(text=[f"{self._random.choice(self._handles)} {t}" for t in short.text])

    def among_calm_sentences(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """A post keeps its labels between calm sentences, in its own language or in English."""
        short = self._sample(rows[rows.text.str.len() < 90], count)
        texts = []
        for text, language in zip(short.text, short.language, strict=True):
            calm = self._calm.get(self._random.choice([language, "en"]), self._calm["en"])
            parts = self._random.choices(calm, k=self._random.choice([1, 1, 2, 2, 3]))
            parts.insert(self._random.randint(0, len(parts)), text)
            texts.append(" ".join(parts))
        return short.assign(text=texts)

    def foreign_and_harmless(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        """A foreign word that looks rude in English is harmless, should the routing be unsure."""
        calm = rows[(rows.language != "en") & (rows.toxic < 0.03) & (rows.text.str.len() < 50)]
        return self._sample(calm[calm.text.str.contains("^[A-Za-z]")], count).assign(
            **dict.fromkeys(LABELS, 0.0)
        )

    def _sample(self, rows: pd.DataFrame, count: int) -> pd.DataFrame:
        return rows.sample(min(count, len(rows)), random_state=self._random.randrange(2**32))
