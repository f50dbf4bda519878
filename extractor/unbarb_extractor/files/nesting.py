"""Find the records that lie inside another: in an envelope, or as the replies to a post."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from unbarb_extractor.files.columns import simplify

_REPLIES = frozenset("replies children comments answers responses".split())
_ENVELOPES = frozenset("data items results records messages posts".split())
_SINGLE_WRAPPERS = ("data", "node", "_source")

Record = dict[str, Any]
Around = Mapping[str, Any]
IsPost = Callable[[Record, Around], bool]


class Inner(NamedTuple):
    """Records, and the fields of the objects around them."""

    records: list[Any]
    around: Around


Inside = dict[str, list[Inner]]


def wrapped(record: Record, around: Around, is_post: IsPost) -> Inside:
    """The lists of posts at any depth of a record, by the key under which they lie."""
    around = ChainMap(record, around)  # type: ignore[arg-type]  # a copy for each key is quadratic
    found = {key: list(_lists(key, value, around, is_post)) for key, value in record.items()}
    return {key: lists for key, lists in found.items() if lists}


def replies(post: Record, around: Around, is_post: IsPost) -> Inside:
    """As `wrapped`, less a post's other lists, such as its hashtags, which have a `text` too."""
    holders = {
        key: value
        for key, value in post.items()
        if isinstance(value, list | dict) and key.lower() in _REPLIES | _ENVELOPES
    }
    return wrapped(holders, around, is_post) if holders else {}


def reshaped(record: Record, is_post: IsPost) -> Inside:
    """The records of an object that is a table by columns, as pandas writes one, or by ids."""
    values = list(record.values())
    records: list[Any] = []
    if all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        keys = values[0] if values else ()
        records = [{name: column[key] for name, column in record.items()} for key in keys]
    elif all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        records = [dict(zip(record, cells, strict=True)) for cells in zip(*values, strict=True)]
    if len(values) > 1 and all(isinstance(v, dict) and is_post(v, {}) for v in values):
        records = [{"id": key, **value} for key, value in record.items()]
    return {"": [Inner(records, {})]} if any(is_post(r, {}) for r in records) else {}


def continues_the_thread(key: str) -> bool:
    """Replies are numbered along with their posts, while comments have ids of their own."""
    return key.lower() in ("replies", "children")


def is_status(text_column: str, record: Record, has_id: bool) -> bool:
    """Whether a text is only an envelope's own, as in {"message": "success", "data": [...]}."""
    holds_a_list = any(isinstance(record.get(key), list) for key in _ENVELOPES)
    return not has_id and holds_a_list and simplify(text_column) in ("message", "msg")


def is_empty_envelope(record: Record) -> bool:
    """Whether a record is a page or an export in which there are no posts."""
    return any(record.get(key) == [] for key in (*_ENVELOPES, "orderedItems"))


def _lists(key: str, value: Any, around: Around, is_post: IsPost) -> Iterator[Inner]:
    if isinstance(value, list):
        items = [item for item in value if isinstance(item, dict)]
        if any(is_post(item, around) for item in items):
            yield Inner(value, around)
            return
    elif isinstance(value, dict):
        if key in _SINGLE_WRAPPERS and is_post(value, around):
            yield Inner([value], around)
            return
        items = [value]
    else:
        return
    for item in items:
        for lists in wrapped(item, around, is_post).values():
            yield from lists
