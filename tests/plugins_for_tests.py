"""Small plugins, loaded as module:Class like any user's."""

import os
import signal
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

    thawed = False

    def score(self, texts):
        if not self.thawed:
            os.write(2, b"freezing\n")
            os.kill(os.getpid(), signal.SIGSTOP)
            self.thawed = True
        return super().score(texts)


class Counting:
    def __init__(self, last: str = "3", prefix: str = "post"):
        self.last, self.prefix = int(last), prefix

    def read(self, cursor=None):
        for number in range(int(cursor or 0) + 1, self.last + 1):
            text = f"{self.prefix} {number}"
            yield Post(source="counting", id=str(number), text=text, cursor=str(number))


class Spelled(Keywords):
    """Gives each text the score that it starts with."""

    def score(self, texts):
        return [{"toxic": float(text.split()[0]), "threat": 0.0} for text in texts]


class Breaks(Counting):
    def read(self, cursor=None):
        yield from super().read(cursor)
        raise KeyError("s3cret")
