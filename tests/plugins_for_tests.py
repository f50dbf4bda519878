"""Small plugins, loaded as module:Class like any user's."""

import os
import re
import signal
import sqlite3
import time

from unbarb import Post
from unbarb_shared.text import normalize


class Keywords:
    """Flags a few words, so that a test of the pipeline does not depend on the real model."""

    labels = ("toxic", "threat")
    version = "1"
    thresholds = {"toxic": 0.5, "threat": 0.5}  # noqa: RUF012

    def __init__(self, words: str = "idiot damn shit fucking frak wazzock", delay: float = 0.0):
        self.words, self.delay = set(words.split()), delay

    def score(self, texts):
        time.sleep(self.delay)
        said = [set(normalize(text).split()) for text in texts]
        return [
            {"toxic": 0.9 if words & self.words else 0.1, "threat": 0.7 * ("stab" in words)}
            for words in said
        ]


class Constant(Keywords):
    def score(self, texts):
        return [{"toxic": 0.1, "threat": 0.0}] * len(texts)


class Crashes(Keywords):
    def score(self, texts):
        raise RuntimeError(f"cannot score {texts}")


class Allergic(Keywords):
    def score(self, texts):
        if "poison" in texts:
            raise RuntimeError
        return super().score(texts)


class Freezes(Keywords):
    """Stops its whole process once, in the middle of a batch."""

    name = "Keywords"  # so that it may check what Keywords flagged
    thawed = False

    def score(self, texts):
        if not self.thawed:
            os.write(2, b"freezing\n")
            os.kill(os.getpid(), signal.SIGSTOP)
            self.thawed = True
        return super().score(texts)


class Announces(Keywords):
    """Says on standard error when it has scored a batch, whose transaction is then near."""

    def score(self, texts):
        scores = super().score(texts)
        os.write(2, b"scored\n")
        return scores


class Picky(Keywords):
    """Fails on any text that starts with "poison"."""

    def score(self, texts):
        if any(text.startswith("poison") for text in texts):
            raise RuntimeError
        return super().score(texts)


class Counting:
    def __init__(self, last: str = "3", prefix: str = "post"):
        self.last, self.prefix = int(last), prefix

    def read(self, cursor=None):
        for number in range(int(cursor or 0) + 1, self.last + 1):
            text = f"{self.prefix} {number}"
            yield Post(source="counting", id=str(number), text=text, cursor=str(number))


class Live(Counting):
    """With no cursor, it starts at its newest post."""

    live = True

    def __init__(self, last: str = "3", quiet_seconds: str = "0"):
        super().__init__(last)
        self.quiet_seconds = float(quiet_seconds)

    def read(self, cursor=None):
        yield from super().read(cursor or self.last - 1)
        time.sleep(self.quiet_seconds)


class Spelled(Keywords):
    """Gives each text the score that it starts with."""

    def score(self, texts):
        return [{"toxic": float(text.split()[0]), "threat": 0.0} for text in texts]


class Breaks(Counting):
    def read(self, cursor=None):
        yield from super().read(cursor)
        raise KeyError("s3cret")


class Tagged:
    """Scores a text as its tags say, such as "[insult=0.9]". "damn" is toxic too."""

    labels = ("toxic", "insult", "threat", "sexual", "self_harm")
    version = "1"
    thresholds = dict.fromkeys(labels, 0.5)

    def score(self, texts):
        return [self._scores(text) for text in texts]

    def _scores(self, text):
        tags = {label: float(score) for label, score in re.findall(r"\[(\w+)=(.+?)\]", text)}
        return dict.fromkeys(self.labels, 0.0) | {"toxic": 0.99 * ("damn" in text)} | tags


class Polyglot(Keywords):
    """Its `toxic` is the place in `languages`, in tenths, of the one that it was told to use."""

    languages = ("en", "pt", "zh", "hi", "hi-Latn", "id", "ru", "de")

    def score(self, texts):
        return [{"toxic": 0.0, "threat": 0.0}] * len(texts)

    def score_as(self, texts, language):
        return [{"toxic": (self.languages.index(language) + 1) / 10, "threat": 0.0}] * len(texts)


class Stalls(Keywords):
    """A batch with "stall" in it says so on standard error, and waits until a file exists."""

    def __init__(self, until: str):
        super().__init__()
        self.until = until

    def score(self, texts):
        if any("stall" in text for text in texts) and not os.path.exists(self.until):
            os.write(2, b"stalling\n")
            while not os.path.exists(self.until):
                time.sleep(0.05)
        return super().score(texts)


class Table:
    """A sink that keeps each post's latest result in SQLite."""

    def __init__(self, path: str, suffix: str = ""):
        self.database, self.suffix = sqlite3.connect(path), suffix
        self.database.execute("CREATE TABLE IF NOT EXISTS posts (id PRIMARY KEY, output, text)")

    def deliver(self, results):
        with self.database:
            for result in results:
                self.database.execute("DELETE FROM posts WHERE id = ?", [result.id])
                if result.output is not None:
                    row = result.id, result.output + self.suffix, result.text
                    self.database.execute("INSERT INTO posts VALUES (?, ?, ?)", row)

    def close(self):
        self.database.close()

    def shown(self, column="output"):
        return self.database.execute(f"SELECT id, {column} FROM posts ORDER BY id").fetchall()


class FreezingTable(Table):
    """Stops its whole process once, just before it writes."""

    thawed = False

    def deliver(self, results):
        if results and not self.thawed:
            Freezes().score([])
            self.thawed = True
        super().deliver(results)


class Sequenced(Table):
    """Keeps the result with the highest `sequence`, whenever it comes."""

    def deliver(self, results):
        self.database.execute("CREATE TABLE IF NOT EXISTS seen (id, sequence)")
        for result in results:
            self.database.execute("INSERT INTO seen VALUES (?, ?)", [result.id, result.sequence])
            highest = self.database.execute(
                "SELECT max(sequence) FROM seen WHERE id = ?", [result.id]
            )
            super().deliver([result] if highest.fetchone() == (result.sequence,) else [])


class DiesAfterLateWrite(FreezingTable, Sequenced):
    """Is killed before it can repair anything."""

    def deliver(self, results):
        super().deliver(results)
        os.kill(os.getpid(), signal.SIGKILL)


class Disconnected:
    """A sink whose own connection has been closed."""

    def deliver(self, results):
        raise BrokenPipeError

    def close(self):
        pass


class Refuses:
    """A sink that fails on the post with this id, or on any."""

    def __init__(self, id: str = ""):
        self.id = id

    def deliver(self, results):
        if any(self.id in ("", result.id) for result in results):
            raise RuntimeError("s3cret")

    def close(self):
        pass
