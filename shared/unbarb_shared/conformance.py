"""Checks for plugin authors: call them from a test, and they raise AssertionError."""

from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice

from unbarb_shared import wire
from unbarb_shared.plugins import Classifier, Sink, Source
from unbarb_shared.records import Action, Post, Result

_TEXTS = (
    "Thanks for the quick review.",
    "you absolute idiot",
    "",
    "😀",
    "こんにちは",
    "A long and friendly remark. " * 400,
)


def check_classifier(classifier: Classifier, tolerance: float = 1e-4) -> None:
    """Check the attributes, the shape and range of the scores, and batch independence."""
    _expect(isinstance(classifier, Classifier), "needs labels, version, thresholds and score()")
    labels = set(classifier.labels)
    _expect(bool(labels) and bool(classifier.version), "labels and version must not be empty")
    _expect(set(classifier.thresholds) == labels, "each label needs a threshold")
    _expect(len(classifier.score([])) == 0, "no texts must give no scores")
    together = classifier.score(_TEXTS)
    _expect(len(together) == len(_TEXTS), "score() must give one mapping for each text")
    for text, scores in zip(_TEXTS, together, strict=True):
        alone = classifier.score([text])[0]
        for label in labels:
            score = scores.get(label)
            _expect(score is not None and 0 <= score <= 1, f"{label} must be from 0 to 1")
            drift = abs((score or 0) - (alone[label] or 0))
            _expect(drift <= tolerance, f"{label} depends on the other texts in the batch")


def check_source(make_source: Callable[[], Source], posts: int = 20) -> None:
    """Check the first posts of a source that can be replayed: their form, order and cursors."""

    def read(cursor: str | None, count: int) -> list[Post]:
        return list(islice(make_source().read(cursor), count))

    _expect(isinstance(make_source(), Source), "needs read(cursor)")
    first = read(None, posts)
    _expect(len(first) >= 2, "the check needs a source with two posts or more")
    _expect(all(isinstance(post, Post) for post in first), "read() must yield Post records")
    _expect(all(post.cursor for post in first), "each post needs a cursor")
    sent = [wire.encode(post) for post in first]
    _expect([wire.encode(p) for p in read(None, posts)] == sent, "a replay gave other posts")
    for i in (0, len(first) // 2 - 1):
        resumed = [wire.encode(post) for post in read(first[i].cursor, len(first) - i - 1)]
        _expect(resumed == sent[i + 1 :], "read(cursor) must go on just after that post")


def check_sink(
    make_sink: Callable[[], Sink], shown: Callable[[], Iterable[tuple[str, str | None]]]
) -> None:
    """Check a sink that starts empty. `shown()` gives the id and output of each post it holds."""

    def passed(id: str, output: str) -> Result:
        return Result(source="check", id=id, action=Action.PASSED, output=output)

    withheld = Result(source="check", id="2", action=Action.WITHHELD, flagged=True, reason="threat")
    posts = [passed("1", "first"), passed("2", "second"), passed("3", "😀 'third'\n")]
    first, edited, third = ("1", "first"), ("1", "edited"), ("3", posts[2].output)
    steps: list[tuple[list[Result], list[tuple[str, str | None]], str]] = [
        ([], [], "an empty batch must change nothing"),
        (posts, [first, ("2", "second"), third], "deliver() must store results before it returns"),
        (posts, [first, ("2", "second"), third], "a repeated batch must not double its posts"),
        ([passed("1", "edited"), withheld], [edited, third], "an edit must replace its post"),
        ([Result.deletion("check", "3")], [edited], "a deletion must remove its post"),
        ([Result.deletion("check", "4")], [edited], "deleting an unknown post must do nothing"),
    ]

    def expect_shown(expected: list[tuple[str, str | None]], problem: str) -> None:
        outputs = sorted((id, output) for id, output in shown() if output is not None)
        _expect(outputs == expected, problem)

    sink = make_sink()
    _expect(isinstance(sink, Sink), "needs deliver(results) and close()")
    with closing(sink):
        for batch, expected, problem in steps:
            sink.deliver(batch)
            expect_shown(expected, problem)
    with closing(make_sink()) as restarted:
        restarted.deliver([result for batch, _, _ in steps for result in batch])
    expect_shown([edited], "a replay in one batch must end as the first delivery did")


def _expect(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)
