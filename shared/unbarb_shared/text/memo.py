"""Remember what was worked out for each word, since most words come again."""

from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

_MOST_WORDS = 100_000
_LONGEST_KEPT = 60


class Memo(dict[str, _T]):
    """`memo[word]` is `work(word)`. Unlike `lru_cache`, it leaves out long words to stay small."""

    def __init__(self, work: Callable[[str], _T], most_words: int = _MOST_WORDS) -> None:
        self._work, self._most_words = work, most_words

    def __missing__(self, word: str) -> _T:
        answer = self._work(word)
        if len(word) <= _LONGEST_KEPT:
            if len(self) >= self._most_words:
                self.clear()
            self[word] = answer
        return answer
