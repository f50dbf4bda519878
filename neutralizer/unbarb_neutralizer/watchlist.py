"""Screen every post, whatever its scores, for slurs and for the words that a policy names."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import filterfalse
from string import punctuation
from typing import Literal, NamedTuple, Protocol

from unbarb_neutralizer.languages import is_english
from unbarb_neutralizer.languages.en.grammar import YOU
from unbarb_neutralizer.languages.en.mentions import is_part_of_a_name, is_reported
from unbarb_neutralizer.languages.en.slur_forms import NEAR_SLUR, SlurForms
from unbarb_neutralizer.matching.blocklist import Blocklist
from unbarb_neutralizer.matching.disguises import Disguises, spelled_out
from unbarb_neutralizer.matching.draft import Change, Draft, edits_text
from unbarb_neutralizer.matching.reading import Reading
from unbarb_neutralizer.matching.rulebook import Pass, Rulebook
from unbarb_neutralizer.matching.syntax import IF_FLAGGED, KEEP
from unbarb_neutralizer.matching.words import enclosing, word_around
from unbarb_neutralizer.screening import is_own, is_slur
from unbarb_shared.policy import Policy
from unbarb_shared.records import ScoredPost
from unbarb_shared.text import Token, normalize, tokenize
from unbarb_shared.text.vocabulary import ranks

_LONGEST_REMEMBERED = 60
_MOST_REMEMBERED = 100_000
_SHORTEST_IN_ADDRESS = 4


class Hit(NamedTuple):
    """A `cited` slur is one that the author reports, or that is in a handle or a link."""

    start: int
    end: int
    kind: Literal["blocked", "slur", "cited"]


class Watchlists:
    """One policy's watchlist for each language. A bad rule in the policy is reported at once."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._english = _English(policy)

    def of(self, post: ScoredPost) -> "Watchlist":
        """The watchlist for the post's language."""
        if is_english(post):
            return self._english
        return _OtherLanguage(partial(self._read_other_language, code=post.language), self._english)

    @cached_property
    def _read_other_language(self) -> Callable[..., Reading]:
        from unbarb_neutralizer.languages.reading import Reader  # an English run never needs it

        return Reader(self._policy).read


class Watchlist(Protocol):
    """`may_match` runs on every post. Only a post that it suspects is looked at further."""

    def read(self, text: str) -> Reading:
        """`text` as the rules of the language and the policy read it."""

    def may_match(self, text: str) -> bool:
        """False if `text` has no slur, no blocked or demeaning word, and no word of an own rule."""

    def hits(self, text: str, *, is_flagged: bool = False) -> list[Hit]:
        """The slurs and blocked words of `text`, in order."""


class _OtherLanguage:
    """Its rules cannot tell a report, so a slur in a post that is not flagged counts as cited."""

    def __init__(self, read: Callable[[str], Reading], english: "_English") -> None:
        self._read = read
        self._english = english

    def read(self, text: str) -> Reading:
        return self._read(text)

    def may_match(self, text: str) -> bool:
        changes = filter(edits_text, self._read(text).strong_changes)
        is_listed = any(_is_sure_slur(change) or is_own(change) for change in changes)
        return is_listed or bool(self._english.blocked(text))

    def hits(self, text: str, *, is_flagged: bool = False) -> list[Hit]:
        reading, hits = self._read(text), self._english.blocked(text)
        for change in filter(is_slur if is_flagged else _is_sure_slur, reading.strong_changes):
            start, end = reading.words[change.first].start, reading.words[change.last - 1].end
            hits.append(Hit(start, end, "slur" if is_flagged or is_own(change) else "cited"))
        return sorted(hits)


class _English:
    def __init__(self, policy: Policy) -> None:
        self._rulebook = rulebook = Rulebook(policy)
        self._blocklist = Blocklist(policy.block) if policy.block else None
        self._demeaning = rulebook.demeaning.difference(rulebook.allowed)
        self._passes = [_only(rules, KEEP, "!hate") for rules in rulebook.strong]
        slurs = {word for rules in self._passes for word in _only(rules, "!hate")}
        with_forms = (rulebook.slurs | rulebook.reclaimed).difference(rulebook.allowed)
        self._forms = SlurForms(with_forms, rulebook.coining, rulebook.slur_stems)
        self._watched = {*slurs, *rulebook.own, *self._demeaning}
        listed = self._watched - {NEAR_SLUR}
        self._whole = {*with_forms, *rulebook.own, *self._demeaning}
        """The words that count by themselves, and so are not read as a form of another."""
        if self._blocklist:
            self._watched |= self._blocklist.key_words
            listed |= self._blocklist.words
            self._whole |= self._blocklist.words
        self._disguises = Disguises(listed)
        self._harmless: set[str] = set()
        """Chunks of text that were examined, so that most posts cost only look-ups."""

    def read(self, text: str) -> Reading:
        return Reading(text, self._rulebook)

    def may_match(self, text: str) -> bool:
        for chunk in filterfalse(self._harmless.__contains__, text.split()):
            if self._is_suspect(chunk):
                return True
            if len(chunk) <= _LONGEST_REMEMBERED:
                if len(self._harmless) >= _MOST_REMEMBERED:
                    self._harmless.clear()
                self._harmless.add(chunk)
        if any(map(self._is_suspect, spelled_out(text))):
            return True
        return bool(self._blocklist and self._blocklist.literals_in(text))

    def blocked(self, text: str) -> list[Hit]:
        """The words and phrases of the policy's `block` list, which holds in every language."""
        if not self._blocklist or not self.may_match(text):
            return []
        spans = [*self._blocklist.phrases_in(self._words(text)), *self._blocklist.literals_in(text)]
        return [Hit(start, end, "blocked") for start, end in spans]

    def hits(self, text: str, *, is_flagged: bool = False) -> list[Hit]:
        if not self.may_match(text):
            return []
        words, hits = self._words(text), self.blocked(text)
        draft = Draft(words).apply(self._passes)
        for change in filter(is_slur, draft.changes()):
            first, last = change[:2]
            if not self._is_innocent(text, words, first):
                is_cited = words[first].kind != "word" or is_reported(words, first, last)
                start, end = words[first].start, words[last - 1].end
                hits.append(Hit(start, end, "cited" if is_cited else "slur"))
        for at in draft.unclaimed():
            if words[at].plain in self._demeaning and is_reported(words, at, at + 1):
                hits.append(Hit(words[at].start, words[at].end, "cited"))
            elif words[at].plain in self._rulebook.reclaimed and self._is_hidden(text, words, at):
                hits.append(Hit(words[at].start, words[at].end, "slur"))
        return sorted(hits)

    def _is_hidden(self, text: str, words: list[Token], index: int) -> bool:
        """Whether a word is so well disguised that the rules, which would reword it, miss it."""
        word = words[index]
        if word.kind != "word" or self._is_innocent(text, words, index):
            return False
        written = text[word.start : word.end]
        seen = {written.lower(), *normalize(written).split()}
        return self._rulebook.reclaimed.isdisjoint(seen)

    def _is_suspect(self, written: str) -> bool:
        bare = written.lower().strip(punctuation)
        if bare in ranks() and "$" not in written and bare not in self._watched:
            return not self._watched.isdisjoint(written)
        if not self._watched.isdisjoint(map(self._forms.listed_form, normalize(written).split())):
            return True
        if any(self._forms.find(written)):
            return True
        if " " not in written and not self._disguises.may_hold_a_word(written):
            return False
        return any(word.plain in self._watched for word in self._disguises.find(written))

    def _words(self, text: str) -> list[Token]:
        """The tokens, with the words inside addresses, and with listed words undisguised."""
        tokens = tokenize(text)
        words = [
            Token(token.start, token.end, self._as_listed(text, token, plain), token.kind)
            for token in tokens
            for plain in token.inside or [token.plain]
        ]
        addresses = [token[:2] for token in tokens if token.kind in ("link", "mention")]
        seen = {word[:3] for word in words}
        found: list[Token] = []
        for word in self._disguises.find(text):
            if address := enclosing(addresses, word.start):
                word = Token(*address, word.plain, "link")
            if word[:3] not in seen:
                found.append(word)
        known = [word[:2] for word in (*words, *found) if word.plain in self._whole]
        for form in self._forms.find(text):
            is_policys = text[form.start : form.end].lower() in self._rulebook.allowed
            if not is_policys and form[:2] not in known and not enclosing(addresses, form.start):
                found = [word for word in found if not form.start <= word.start < form.end]
                found.append(form)
        found.sort(key=_start)
        spans = [word[:2] for word in found if word.kind == "word"]
        return sorted([*found, *(w for w in words if not enclosing(spans, w.start))], key=_start)

    def _as_listed(self, text: str, token: Token, plain: str) -> str:
        """An unknown word with a capital is most likely a name, and a handle is one too."""
        is_name = token.kind != "word" or text[token.start : token.end].istitle()
        is_policys = plain in self._watched or plain in self._rulebook.allowed
        return plain if is_name or is_policys else self._forms.listed_form(plain)

    def _is_innocent(self, text: str, words: list[Token], index: int) -> bool:
        word, names = words[index], self._rulebook.also_names
        if word.kind != "word":  # handles are often names, and links have random letters
            return len(word.plain) < _SHORTEST_IN_ADDRESS or word.plain in names
        if word_around(text, word.start, word.end) in self._rulebook.lookalikes:
            return True
        if word.plain in self._rulebook.slurs_or_names and text[word.start : word.end].istitle():
            return not YOU.intersection(w.plain for w in words[max(index - 2, 0) : index])
        return word.plain in names and is_part_of_a_name(text, words, index)


def _is_sure_slur(change: Change) -> bool:
    return is_slur(change) and not change.rule.name.endswith(IF_FLAGGED)


def _start(word: Token) -> int:
    return word.start


def _only(rules: Pass, *verdicts: str) -> Pass:
    kept = {
        word: [
            entry
            for entry in entries
            if entry.rule.choices[0] in verdicts and not entry.rule.name.endswith(IF_FLAGGED)
        ]
        for word, entries in rules.items()
    }
    return {word: entries for word, entries in kept.items() if entries}
