"""Get from the way a platform stores a text to what its author wrote."""

import re
from typing import Any

from unbarb_shared.fields import field_at
from unbarb_shared.text.characters import undo_entities
from unbarb_shared.wire import parse_json

_BLOCKS = frozenset("br p div li blockquote pre tr td th h1 h2 h3 h4 h5 h6 summary".split())
# html.parser raises on some broken markup, and takes minutes on a long post of unclosed tags.
_TAG = re.compile(r"""<!--[^<>]*-->|</?([a-zA-Z][\w:-]*+)((?:[^<>"']|"[^"]*+"|'[^']*+')*+)>""")
_ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")


def unescape(text: str) -> str:
    """X, Reddit and Slack escape these three alone, so "&copy=1" in a link must stay as it is."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def from_html(html: str) -> str:
    """The words of a post, with the descriptions of its images. A broken tag stays as text."""
    text = undo_entities(_TAG.sub(_shown_for, html))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def from_twarc_csv(text: str) -> str:
    """twarc-csv writes a line break as a backslash and an n."""
    return unescape(text.replace("\\n", "\n"))


def from_meta_json(text: str) -> str:
    """Facebook and Instagram write each byte of UTF-8 as a character of its own."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:  # the file has been repaired already
        return text


def from_takeout(cell: str) -> str:
    """YouTube's Takeout writes a comment as JSON segments with commas between them."""
    try:
        segments = parse_json(f"[{cell}]") if cell.startswith("{") else None
    except ValueError:
        segments = None
    return joined(field_at(segments, "0.takeoutSegments", segments)) if segments else cell


def joined(text: Any) -> str:
    """A text that may be a list of strings and `{"text": ...}` pieces, as Telegram's is."""
    pieces = text if isinstance(text, list) else [text]
    return "".join(str(p.get("text") or "" if isinstance(p, dict) else p) for p in pieces)


def _shown_for(tag: re.Match[str]) -> str:
    name = (tag[1] or "").lower()
    if name == "img":
        attributes = {key.lower(): "".join(value) for key, *value in _ATTRIBUTE.findall(tag[2])}
        return f" {attributes['alt']} " if attributes.get("alt") else ""
    return "\n" if name in _BLOCKS else ""
