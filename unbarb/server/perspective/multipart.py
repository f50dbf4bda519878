"""Google's batches: a multipart/mixed body in which each part is a whole HTTP message."""

import re
from email.parser import HeaderParser
from http import HTTPStatus
from typing import NamedTuple

from unbarb.server.errors import JSON, RequestError

MAX_CALLS = 1000
_MAX_HEADERS = 50
# The standard library's reader of parameters raises on some, and is quadratic on others.
_BOUNDARY = re.compile(
    r';\s*+boundary\s*+=\s*+(?:"([ !#-~]{1,70})"|([!#-:<-~]{1,70})\s*+(?:;|$))',
    re.IGNORECASE | re.ASCII,
)
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_REQUEST_LINE = re.compile(r"([A-Z]+) (?:https?://[^/ ]*+)?(/[^ ?]*+)\??([^ ]*+)(?: HTTP/[\d.]+)?")


class Part(NamedTuple):
    """One request in a batch. `method` is empty if its first line cannot be read."""

    content_id: str
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes


def read_parts(content_type: str, body: bytes) -> list[Part]:
    """Raises RequestError for a body that is not a whole batch."""
    found = _BOUNDARY.search(content_type)
    if not found or content_type.partition(";")[0].strip().lower() != "multipart/mixed":
        raise RequestError(400, "A batch must be multipart/mixed, with a boundary.")
    boundary = (found[1] or found[2]).encode()
    # The standard library's parser reads line by line and follows nested parts without limit.
    delimiter = re.compile(rb"\n--%b(--|(?=[ \t]*+\r?\n))" % re.escape(boundary))
    _, *pieces = delimiter.split(b"\n" + body, MAX_CALLS + 1)
    endings, contents = pieces[::2], pieces[1::2]
    if b"--" not in endings[1:]:
        raise RequestError(400, f"A batch holds 1 to {MAX_CALLS:,} calls, and a closing boundary.")
    return [_read_part(content) for content in contents[: endings.index(b"--")]]


def write_part(boundary: str, part: Part, answer: bytes | RequestError) -> bytes:
    """The answer to `part`, which clients find by its Content-ID."""
    code, body = (answer.code, answer.body()) if isinstance(answer, RequestError) else (200, answer)
    name = part.content_id.removeprefix("<")
    content_id = f"{'<' if name != part.content_id else ''}response-{name}"
    lines = [
        f"--{boundary}",
        "Content-Type: application/http",
        *([f"Content-ID: {content_id}"] if part.content_id else []),
        "",
        f"HTTP/1.1 {code} {HTTPStatus(code).phrase}",
        f"Content-Type: {JSON}; charset=UTF-8",
        f"Content-Length: {len(body)}",
    ]
    return "\r\n".join(lines).encode("latin-1") + b"\r\n\r\n" + body + b"\r\n"


def write_end(boundary: str) -> bytes:
    """What follows the last part."""
    return f"--{boundary}--\r\n".encode()


def _read_part(content: bytes) -> Part:
    own_head, message = _split_off_head(content)
    head, body = _split_off_head(message.lstrip())
    first_line, _, header_lines = head.partition("\n")
    found = _REQUEST_LINE.fullmatch(first_line.rstrip())
    method, path, query = found.groups() if found else ("", "", "")
    content_id = _headers(own_head).get("content-id", "")
    return Part(content_id, method, path, query, _headers(header_lines), body)


def _split_off_head(content: bytes) -> tuple[str, bytes]:
    head, *rest = _BLANK_LINE.split(content, 1)
    if max(head.count(b"\n"), head.count(b"\r")) > _MAX_HEADERS:
        raise RequestError(400, "A call in the batch has too many headers.")
    return head.decode("latin-1").lstrip(), b"".join(rest)


def _headers(head: str) -> dict[str, str]:
    fields = HeaderParser().parsestr(head).items()
    return {name.lower(): re.sub("[\r\n]", "", value).strip(" \t") for name, value in fields}
