"""Find the columns of a post's parts, by the user's choice or by their usual names."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from unbarb_shared.fields import field_at

# Earlier groups win; two names of one group are ambiguous.
_SURE_TEXT_NAMES = set("text commenttext comment body fulltext message".split())
_LIKELY_TEXT_NAMES = set("content tweet tweettext post posttext comments review selftext".split())
_RARER_TEXT_NAMES = set("caption contents msg messagetext commentbody reviewtext postraw".split())
_TEXT_NAMES = (_SURE_TEXT_NAMES, _LIKELY_TEXT_NAMES, _RARER_TEXT_NAMES)
_ID_NAMES = (
    {"idstr"}, {"id"}, {"commentid", "messageid", "tweetid", "statusid"}, {"postid"},
    {"responseid"},
)  # fmt: skip
# The earliest name wins.
_CONTEXT_NAMES = {
    "created_at": "createdat createdutc timestamp date datetime created createdtime createddate "
    "publishedat published postedat sentat submittedat recordeddate startdate time ts".split(),
    "author": "author username authorname screenname user sender".split(),
    "community": "community subreddit channel channelname board forum".split(),
    "parent_id": ["parentid"],
}
_USUAL_NAMES = set().union(*_TEXT_NAMES, *_ID_NAMES, *_CONTEXT_NAMES.values())
_NUMBER = re.compile(r"\s*[-+]?\d[\d\s.,:/TZ+-]*[kKM%]?\s*")
_ONE_NAME = re.compile(r"[@$]?[^\W\d][\w.-]*")
_MOST_LISTED = 40
_MISSING = object()


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """Make "Comment Text", "comment_text" and "commentText" one name."""
    return re.sub(r"[\W_]+", "", name).casefold()


def numbered(name: str | int) -> str:
    """The name of a column that has no heading, from its number."""
    return f"column_{name}" if str(name).isdecimal() else str(name)


def is_usual(name: str) -> bool:
    """Whether files often have a column of this name."""
    return simplify(name) in _USUAL_NAMES


def is_number(cell: object) -> bool:
    """Whether a cell is a count, an id or a date, and so neither a heading nor a post."""
    return bool(_NUMBER.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, int | float)


def is_text_entry(value: Any) -> bool:
    """Whether a value is `{"text": ...}`, as a comment was sent to Perspective."""
    return isinstance(value, dict) and isinstance(value.get("text"), str)


def as_text(value: Any) -> str:
    """A cell as it would be written."""
    if isinstance(value, float) and value.is_integer():  # pandas makes floats of ids with gaps
        return str(int(value))
    return "" if value is None else str(value)


@dataclass(frozen=True)
class ColumnFinder:
    """Picks a record's columns; the user's own choices come first. Raises ValueError."""

    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    date_column: str | None = None
    author_column: str | None = None
    community_column: str | None = None

    def names_text(self, name: str) -> bool:
        """Whether a cell could be the heading of a text column."""
        if self.text_columns:
            return simplify(name) in map(simplify, self.text_columns)
        return any(simplify(name) in group for group in _TEXT_NAMES)

    def has_text(self, record: Mapping[str, Any]) -> bool:
        """Whether any field of a record could be its post."""
        return bool(self._text_candidates(record))

    def texts(self, record: Mapping[str, Any]) -> list[str]:
        """The columns that hold the posts."""
        found = self._text_candidates(record)
        if not found:
            raise ValueError(self.no_text_among(record))
        return found if self.text_columns else [_only(found, "text", record)]

    def id(self, record: Mapping[str, Any]) -> str | None:
        """The column that holds the ids, if any."""
        if self.id_column:
            return _chosen(record, self.id_column)
        found = _first_group(record, _ID_NAMES)
        return _only(found, "id", record) if found else None

    def context(self, record: Mapping[str, Any]) -> dict[str, str]:
        """The column for each of a post's date, author, community and parent that has one."""
        simple = {simplify(name): name for name in reversed(list(record))}
        found: dict[str, str | None] = {
            field: next((simple[name] for name in names if name in simple), None)
            for field, names in _CONTEXT_NAMES.items()
        }
        found |= {field: _chosen(record, name) for field, name in self.chosen_context.items()}
        return {field: name for field, name in found.items() if name}

    @cached_property
    def chosen_context(self) -> dict[str, str]:
        """The part of the context whose columns the user named."""
        columns = (self.date_column, self.author_column, self.community_column)
        return {field: name for field, name in zip(_CONTEXT_NAMES, columns, strict=False) if name}

    def check_choices(self, record: Mapping[str, Any]) -> None:
        """Raise unless a record has every column that the user named."""
        for name in (*self.text_columns, self.id_column, *self.chosen_context.values()):
            if name and not _chosen(record, name):
                raise ValueError(f"no column is named '{name}'; {listed_safely(record)}")

    def no_text_among(self, record: Mapping[str, Any], *, are_headings: bool = False) -> str:
        """What to tell the user when no column fits."""
        columns = listed(record) if are_headings else listed_safely(record)
        if self.text_columns:
            return f"no column is named '{self.text_columns[0]}'; {columns}"
        return f"no text column found: name it with --text-column; {columns}"

    def _text_candidates(self, record: Mapping[str, Any]) -> list[str]:
        if self.text_columns:
            chosen = (_chosen(record, name) for name in self.text_columns)
            names = dict.fromkeys(filter(None, chosen))
            return [name for name in names if _can_be_text(field_at(record, name))]
        # A column named "comments" may be their count, or a list of them.
        possible = [name for name, value in record.items() if _can_be_text(value)]
        worded = [name for name in possible if not is_number(record[name])]
        found = _first_group(possible, [_SURE_TEXT_NAMES]) or _first_group(worded, _TEXT_NAMES)
        if found and all(name not in worded or simplify(name) == "comments" for name in found):
            found += _first_group([name for name in worded if name not in found], _TEXT_NAMES)
        return found


def _can_be_text(value: Any) -> bool:
    return is_text_entry(value) or not isinstance(value, dict | list)


def _chosen(record: Mapping[str, Any], name: str) -> str | None:
    if field_at(record, name, _MISSING) is not _MISSING:
        return name
    return next((own for own in record if simplify(own) == simplify(name)), None)


def _first_group(names: Collection[str], groups: Sequence[set[str]]) -> list[str]:
    simple = {name: simplify(name) for name in names}
    found = ([name for name in names if simple[name] in group] for group in groups)
    return next(filter(None, found), [])


def _only(found: list[str], role: str, record: Mapping[str, Any]) -> str:
    if sorted(map(simplify, found)) == ["fulltext", "text"]:  # a tweet, and its cut copy
        return max(found, key=len)
    if len(found) > 1:
        raise ValueError(
            f"the {role} could be in {' or '.join(map(repr, found))}: "
            f"choose with --{role}-column; {listed(record)}"
        )
    return found[0]


def listed(names: Collection[str]) -> str:
    """The columns, for a message."""
    if not names:
        return "there are no columns"
    shown = [repr(name[:40]) for name in list(names)[:_MOST_LISTED]]
    return f"the columns are {', '.join(shown)}" + (", ..." if len(names) > _MOST_LISTED else "")


def listed_safely(record: Mapping[str, Any]) -> str:
    """The columns, nested ones too, unless what stands in their place may be posts."""
    names = list(_dotted_names(record, depth=3))
    if any(map(is_usual, record)) or all(map(_ONE_NAME.fullmatch, names)):
        return listed(names)
    return f"its {len(names)} names are not shown, since they may be posts"


def _dotted_names(record: Mapping[str, Any], depth: int) -> Iterator[str]:
    for name, value in record.items():
        inner = value[0] if isinstance(value, list) and value else value
        if depth and isinstance(inner, dict) and inner:
            # The records of a list are found by themselves, so their names need no path.
            path = "" if isinstance(value, list) else f"{name}."
            yield from (path + rest for rest in _dotted_names(inner, depth - 1))
        else:
            yield name
