"""Choose the posts worth scoring: by community, date, keyword or a random sample."""

import hashlib
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from unbarb_extractor.files.posts import written_date
from unbarb_extractor.options import FilterOptions
from unbarb_shared.errors import InputError
from unbarb_shared.records import Post

Test = Callable[[Post], object]


def keyword_pattern(keywords: Sequence[str]) -> re.Pattern[str] | None:
    """Finds any of the keywords as a whole word, in any case."""
    words = "|".join(re.escape(keyword.strip()) for keyword in keywords)
    return re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.IGNORECASE) if keywords else None


def post_filter(options: FilterOptions) -> Callable[[Post], bool] | None:
    """Deletions and unreadable rows always pass: what they held cannot be known."""
    tests: list[Test] = []
    if names := {name.lower().removeprefix("r/") for name in options.community}:
        tests.append(lambda post: (post.community or "").lower() in names)
    if options.since or options.until:
        since = _aware(options.since or datetime.min)
        until = _aware(options.until or datetime.max)
        tests.append(lambda post: (moment := _created(post)) and since <= moment < until)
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


def _created(post: Post) -> datetime | None:
    """Leaving out the posts whose dates cannot be read would quietly skew the sample."""
    if post.created_at:
        return _aware(post.created_at)
    if not post.error and (written := written_date(post)):
        raise InputError(
            f"post {post.id}: cannot filter by the date {written[:30]!r}, which could be read in "
            "several ways: save the dates year first, as in 2024-01-31"
        )
    return None


def _aware(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _random_sample(share: float, seed: int) -> Test:
    """By id, so that a post and its edits are drawn together, and a resumed run draws the same."""
    below = int(share * 2**64).to_bytes(8)
    return lambda post: (
        hashlib.blake2b(f"{seed}:{post.id}".encode(), digest_size=8).digest() < below
    )


def _has_keyword(pattern: re.Pattern[str], keywords: list[str]) -> Test:
    def test(post: Post) -> object:
        text = (post.text or "").lower()
        return any(keyword in text for keyword in keywords) and pattern.search(text)

    return test
