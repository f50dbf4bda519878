import re
from collections.abc import Sequence


class WordList:
    """Calls a text an insult by how many listed words it holds: `--model wordlist`."""

    name = "wordlist"
    version = "1"
    labels = ("insult",)

    def __init__(self, words: str = "idiot moron", threshold: float = 0.5) -> None:
        self.words = set(words.split())
        self.thresholds = {"insult": threshold}

    def score(self, texts: Sequence[str]) -> list[dict[str, float]]:
        hits = [len(self.words.intersection(re.findall(r"\w+", text.lower()))) for text in texts]
        return [{"insult": 1 - 0.25**count} for count in hits]
