"""Turn replaced words into edits of the text, and mend the sentence around them."""

import re
from typing import NamedTuple

from unbarb_neutralizer.languages.en.clauses import agreeing
from unbarb_neutralizer.matching.words import EDGE, EMOJI, enclosing, hashtags
from unbarb_shared.records import Edit
from unbarb_shared.text import Token

_STOPS = frozenset(".!?")
_PAUSES = frozenset(",;:-—")
_OPENERS = frozenset([EDGE, EMOJI, '"', "(", "[", ">", ":", "@", "*", "http", "¡", "¿"])
_CLOSERS = frozenset([EDGE, EMOJI, '"', ")", "]"])
_PAIRS = {"*": "*", "_": "_", "~": "~", '"': '"', "'": "'", "(": ")", "[": "]", "¡": "!"}
_VOWEL_SOUND = re.compile(
    r"(?!uni[^nmd]|us[aeu]|ut[aeio]|ur[aio]|uk|eu|one\b|once)[aeiou]|hour|hono|honest|heir|8|1[18]\b"
)
_PRONOUNS = frozenset(["I", "you", "they"])
_BEFORE_A_VERB = frozenset("always never still just".split())
_NOWHERE = Token(0, 0, EDGE, "mark")


class Swap(NamedTuple):
    """Put `text` in the place of `words[first:last]`."""

    first: int
    last: int
    text: str
    rule: str


def write_edits(
    text: str, words: list[Token], swaps: list[Swap], *, is_english: bool = True
) -> list[Edit]:
    """Edits for swaps that are in order, with spaces, commas, capitals and a/an put right."""
    return _Mender(text, words, is_english).edits(swaps)


class _Mender:
    def __init__(self, text: str, words: list[Token], is_english: bool) -> None:
        self._articles = ("a", "an") if is_english else ()
        # In other languages, words touch only in a script that has no spaces.
        self._gap = " " if is_english else ""
        self._text = text
        self._words = words
        self._edits: list[Edit] = []
        self._floor = 0
        """Words before this index are already edited or passed."""

    def edits(self, swaps: list[Swap]) -> list[Edit]:
        runs = self._join_neighbours(self._with_agreement(self._widen_to_hashtags(swaps)))
        for swap, following in zip(runs, [*runs[1:], None], strict=False):
            ceiling = following.first if following else len(self._words)
            if swap.text:
                self._replace(swap)
            else:
                self._drop(swap, ceiling)
        return self._edits

    def _word(self, index: int) -> Token:
        return self._words[index] if 0 <= index < len(self._words) else _NOWHERE

    def _written(self, index: int) -> str:
        word = self._word(index)
        return self._text[word.start : word.end]

    def _touch(self, index: int) -> bool:
        """Whether nothing stands between this word and the next."""
        return (
            0 <= index < len(self._words) - 1
            and self._word(index).end == self._word(index + 1).start
        )

    def _widen_to_hashtags(self, swaps: list[Swap]) -> list[Swap]:
        """A reworded hashtag would point elsewhere, so it goes whole, or becomes plain words."""
        tags, widened = hashtags(self._text), []
        for swap in swaps:
            first, last = swap.first, swap.last
            if tag := enclosing(tags, self._words[first].start):
                while first and self._words[first - 1].start >= tag[0]:
                    first -= 1
                while last < len(self._words) and self._words[last].end <= tag[1]:
                    last += 1
                in_sentence = (first + 1, last) == swap[:2] and (
                    self._word(last).kind == "word" or self._word(first - 1).plain in self._articles
                )
                swap = Swap(first, last, swap.text if in_sentence else "", swap.rule)
            widened.append(swap)
        return widened

    def _with_agreement(self, swaps: list[Swap]) -> list[Swap]:
        """A pronoun that takes the place of a noun takes its own verb: "you live"."""
        edited, agreed = {swap.first for swap in swaps}, []
        for swap in swaps:
            at = swap.last + (self._word(swap.last).plain in _BEFORE_A_VERB)
            is_subject = swap.text in _PRONOUNS and swap.rule.endswith(".as_subject")
            verb = agreeing(self._word(at).plain, swap.text) if is_subject else None
            if verb and edited.isdisjoint(range(swap.last, at + 1)):
                said = [swap.text, *map(self._written, range(swap.last, at)), verb]
                swap = swap._replace(last=at + 1, text=" ".join(said))
            agreed.append(swap)
        return agreed

    def _join_neighbours(self, swaps: list[Swap]) -> list[Swap]:
        """Mending looks at the words on both sides, so those must be unedited."""
        joined: list[Swap] = []
        for swap in swaps:
            if joined:
                last = joined[-1]
                between = self._words[last.last : swap.first]
                both_dropped = not last.text and not swap.text
                if not between or (
                    both_dropped and all(w.plain in _STOPS | _PAUSES for w in between)
                ):
                    gap = "" if swap.text.startswith("'") else " "
                    said = f"{last.text}{gap}{swap.text}".strip()
                    rules = "+".join(dict.fromkeys([*last.rule.split("+"), swap.rule]))
                    joined[-1] = Swap(last.first, max(last.last, swap.last), said, rules)
                    continue
            joined.append(swap)
        return joined

    def _replace(self, swap: Swap) -> None:
        first, last = swap.first, swap.last
        said = self._in_the_same_case(swap)
        if self._word(last).kind == "mark" and self._word(last).plain != "[":
            said = said.removesuffix(",")
        self._fix_article(first - 1, said)
        if self._touch(first - 1) and self._word(first - 1).kind == "word":
            said = self._gap + said  # the words were run together
        if self._touch(last - 1) and self._word(last).plain[0].isalpha():
            said += self._gap
        self._emit(self._words[first].start, self._words[last - 1].end, said, swap.rule)
        self._floor = last

    def _in_the_same_case(self, swap: Swap) -> str:
        written = self._text[self._words[swap.first].start : self._words[swap.last - 1].end]
        beside = [self._written(i) for i in (swap.first - 1, swap.last)]
        beside = [word for word in beside if len(word) > 1 and word.isalpha()]
        if written.isupper() and len(written) > 3 - bool(beside) and all(map(str.isupper, beside)):
            return swap.text.upper()
        in_title = written.istitle() and bool(beside) and all(map(str.istitle, beside))
        if written[0].isupper() and (in_title or self._opens_sentence(swap.first)):
            return swap.text[0].upper() + swap.text[1:]
        return swap.text

    def _opens_sentence(self, index: int) -> bool:
        return self._word(index - 1).plain in _STOPS | _OPENERS

    def _drop(self, swap: Swap, ceiling: int) -> None:
        first, last = self._with_loose_marks(swap.first, swap.last, ceiling)
        before, after = self._word(first - 1), self._word(last)
        start, end, said = self._words[first].start, self._words[last - 1].end, ""
        leads = before.plain == EDGE or (self._touch(first - 1) and before.kind != "word")
        if after.plain != EDGE and leads and not self._touch(last - 1):
            end = after.start
        elif before.plain != EDGE:
            start = before.end
            if (
                self._touch(last - 1)
                and (after.kind == "word" or after.plain in "#([")
                and not leads
            ):
                said = self._gap
        next_word = self._written(last)
        if after.kind == "word":
            self._fix_article(first - 1, next_word)
            was_capital = self._written(swap.first)[:1].isupper() and self._opens_sentence(first)
            if was_capital and next_word.islower() and next_word[0].isalpha() and last < ceiling:
                said += self._text[end : after.start] + next_word[0].upper()
                end = after.start + 1
        self._emit(start, end, said, swap.rule)
        self._floor = last + (end > after.start)

    def _with_loose_marks(self, first: int, last: int, ceiling: int) -> tuple[int, int]:
        """Take along the punctuation that would be left with nothing to do."""
        while first > self._floor and last < ceiling and self._is_wrapped(first, last):
            first, last = first - 1, last + 1
        before, after = self._word(first - 1).plain, self._word(last).plain
        if (
            before == "-"
            and first > self._floor
            and self._touch(first - 1)
            and self._touch(first - 2)
        ):
            return first - 1, last
        if after == "-" and last < ceiling and self._touch(last - 1) and self._touch(last):
            return first, last + 1
        if before in _STOPS | _OPENERS:
            while last < ceiling and self._word(last).plain in _STOPS | _PAUSES:
                last += 1
        elif before in _PAUSES and after in _STOPS | _PAUSES | _CLOSERS and first > self._floor:
            first -= 1
        return first, last

    def _is_wrapped(self, first: int, last: int) -> bool:
        paired = _PAIRS.get(self._word(first - 1).plain) == self._word(last).plain
        return paired and self._touch(first - 1) and self._touch(last - 1)

    def _fix_article(self, index: int, next_word: str) -> None:
        article = self._written(index)
        if index < self._floor or article.lower() not in self._articles or next_word[:1] in "*[":
            return
        if next_word.isupper() and not self._written(index + 1).isupper() and len(next_word) < 5:
            needs_n = next_word[0] in "AEFHILMNORSX"  # an FBI agent
        else:
            needs_n = bool(_VOWEL_SOUND.match(next_word.lower()))
        if needs_n != (len(article) == 2):
            n = "N" if next_word.isupper() and article.isupper() else "n"
            word = self._words[index]
            self._emit(word.start, word.end, article[0] + n * needs_n, "repair.article")

    def _emit(self, start: int, end: int, replacement: str, rule: str) -> None:
        start = max(start, self._edits[-1].end) if self._edits else start
        self._edits.append(Edit(start=start, end=end, replacement=replacement, rule=rule))
