"""How an endpoint is declared. The routes, the guard and `openapi.json` all follow from it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from unbarb.server.errors import JSON


@dataclass(frozen=True)
class Endpoint:
    """The handler's docstring describes it.

    `answer` and `body` are each the type of the JSON, or else a media type.
    """

    method: Literal["GET", "POST"]
    path: str
    handler: Callable[[Request], Awaitable[Response]]
    answer: type | str
    body: type | str | None = None
    query: type | None = None
    key: Literal["needed", "in the body", "none"] = "needed"
    refusals: Mapping[int, str] = field(default_factory=dict)
    """Its own errors, beyond those that any request can meet."""
    examples: Mapping[str, Any] = field(default_factory=dict)
    """Bodies by what they show. The page runs them."""


def json_response(content: Any) -> Response:
    """A 200 with `content` as JSON."""
    return Response(to_json(content), media_type=JSON)
