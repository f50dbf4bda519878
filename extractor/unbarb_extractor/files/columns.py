"""Find the text and id columns by their usual names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

# Earlier groups win; two names of one group are ambiguous.
_TEXT_NAMES = (
    {"text", "commenttext", "comment", "body", "fulltext", "message"},
    {"content", "tweet", "tweettext", "post", "posttext", "comments", "review", "selftext"},
)
_ID_NAMES = ({"idstr"}, {"id"}, {"commentid", "messageid", "tweetid", "statusid"}, {"postid"})
_MOST_LISTED = 40


def simplify(name: str) -> str:
    """Make "Comment Text", "comment_text" and "commentText" one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class ColumnFinder:
    """Picks columns from a header; the user's own choices come first. Raises ValueError."""

    text_column: str | None = None
    id_column: str | None = None

    def names_text(self, name: str) -> bool:
        """Whether a cell could be the heading of the text column."""
        if self.text_column:
            return simplify(name) == simplify(self.text_column)
        return any(simplify(name) in group for group in _TEXT_NAMES)

    def text(self, names: Collection[str]) -> str:
        """The column that holds the posts."""
        if found := _find(names, self.text_column, _TEXT_NAMES, "text"):
            return found
        raise ValueError(self.no_text_among(names))

    def id(self, names: Collection[str]) -> str | None:
        """The column that holds the ids, if any."""
        found = _find(names, self.id_column, _ID_NAMES, "id")
        if self.id_column and not found:
            raise ValueError(f"no column is named '{self.id_column}'; {listed(names)}")
        return found

    def no_text_among(self, names: Collection[str]) -> str:
        """What to tell the user when no column fits."""
        if self.text_column:
            return f"no column is named '{self.text_column}'; {listed(names)}"
        return f"no text column found: name it with --text-column; {listed(names)}"


def _find(
    names: Collection[str], chosen: str | None, usual: Sequence[set[str]], role: str
) -> str | None:
    if chosen in names:
        return chosen
    for group in [{simplify(chosen)}] if chosen else usual:
        found = [name for name in names if simplify(name) in group]
        if sorted(map(simplify, found)) == ["fulltext", "text"]:  # a tweet, and its cut copy
            return max(found, key=len)
        if len(found) > 1:
            raise ValueError(
                f"the {role} could be in {' or '.join(map(repr, found))}: "
                f"choose with --{role}-column; {listed(names)}"
            )
        if found:
            return found[0]
    return None


def listed(names: Collection[str]) -> str:
    """The columns, for a message."""
    shown = [repr(name[:40]) for name in list(names)[:_MOST_LISTED]]
    return f"the columns are {', '.join(shown)}" + (", ..." if len(names) > _MOST_LISTED else "")
