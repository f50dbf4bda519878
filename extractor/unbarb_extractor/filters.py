"""Choose the posts worth scoring: by community, date, keyword or a random sample."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import regex

from unbarb_extractor.files.columns import ColumnFinder, as_text, is_number, listed_safely, numbered
from unbarb_extractor.options import FilterOptions, InputOptions
from unbarb_shared.errors import InputError
from unbarb_shared.fields import field_at
from unbarb_shared.policy import community_key
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_POSTS_TO_JUDGE_BY = 10_000
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
"""No space marks where a word in these scripts ends, so one may end at any of their letters."""

Test = Callable[[Post], object]


def keyword_pattern(keywords: Sequence[str]) -> regex.Pattern[str] | None:
    """Finds any of the keywords as a whole word, in any case."""
    if not keywords:
        return None
    words = "|".join(regex.escape(keyword.strip()) for keyword in keywords)
    unspaced = rf"(?<={_UNSPACED})|(?={_UNSPACED})"
    return regex.compile(rf"(?i)(?:(?<!\w)|{unspaced})(?:{words})(?:(?!\w)|{unspaced})")


def post_filter(options: FilterOptions) -> Callable[[Post], bool] | None:
    """Deletions and unreadable rows always pass: what they held cannot be known."""
    tests: list[Test] = []
    if names := set(map(community_key, options.community)):
        tests.append(lambda post: community_key(post.community) in names)
    if options.since or options.until:
        since = _aware(options.since or datetime.min)
        until = _aware(options.until or datetime.max)
        tests.append(lambda post: post.created_at and since <= _aware(post.created_at) < until)
    if options.sample < 1:
        tests.append(_random_sample(options.sample, options.seed))
    if pattern := keyword_pattern(options.keyword):
        tests.append(
            _has_keyword(pattern, [keyword.strip().lower() for keyword in options.keyword])
        )

    def keeps(post: Post) -> bool:
        for test in tests:
            if not test(post):
                return post.op == "delete" or post.error is not None
        return True

    return keeps if tests else None


class FilterWatch:
    """Says why a filter leaves out a file's posts, when that is for want of a date or community.

    Leaving them out in silence would skew the sample.
    """

    def __init__(self, name: str, options: InputOptions, *, from_the_start: bool) -> None:
        self._name = name
        date = options.date_column
        self._columns = ColumnFinder(
            date_column=numbered(date) if date and options.no_header else date
        )
        self._needed = {"created_at": "date"} if options.since or options.until else {}
        self._needed |= {"community": "community"} if options.community else {}
        self._from_the_start = from_the_start
        self._lacking: Counter[str] = Counter()
        self._posts = 0
        self._last: dict[str, Any] = {}

    def see(self, post: Post) -> None:
        """Raises InputError for a date that cannot be read, and when no post has what is needed."""
        if not self._needed or post.error or post.op == "delete":
            return
        self._posts += 1
        self._last = post.meta
        self._lacking.update(field for field in self._needed if getattr(post, field) is None)
        if "created_at" in self._needed and post.created_at is None:
            self._refuse_a_written_date(post)
        if self._posts == _POSTS_TO_JUDGE_BY:
            self._refuse_if_all_lack()

    def finish(self) -> None:
        """Call when the input has ended."""
        self._refuse_if_all_lack()
        for field, count in self._lacking.items():
            lacks = self._needed[field]
            logger.warning("%s: left out %s posts with no %s", self._name, f"{count:,}", lacks)

    def _refuse_a_written_date(self, post: Post) -> None:
        column = self._columns.context(post.meta).get("created_at")
        if written := column and as_text(field_at(post.meta, column)).strip():
            shown = f" {written[:30]!r}" if is_number(written) else ""  # else it may be a post
            raise InputError(
                f"{self._name}: post {post.id}: the date{shown} in {column!r} cannot be read, or "
                "can be read in several ways: give --date-order dmy or mdy, or --date-column"
            )

    def _refuse_if_all_lack(self) -> None:
        for field, count in self._lacking.items():
            if count == self._posts and self._from_the_start:
                lacks = self._needed[field]
                columns = f"; {listed_safely(self._last)}" if self._last else ""
                raise InputError(
                    f"{self._name}: no post has a {lacks} to filter by: name its column with "
                    f"--{lacks}-column{columns}"
                )


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _random_sample(share: float, seed: int) -> Test:
    """By id, so that a post and its edits are drawn together, and a resumed run draws the same."""
    below = int(share * 2**64).to_bytes(8)
    return lambda post: (
        hashlib.blake2b(f"{seed}:{post.id}".encode(), digest_size=8).digest() < below
    )


def _has_keyword(pattern: regex.Pattern[str], keywords: list[str]) -> Test:
    def test(post: Post) -> object:
        text = (post.text or "").lower()
        return any(keyword in text for keyword in keywords) and pattern.search(text)

    return test
