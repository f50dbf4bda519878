"""Error answers, all in the envelope that Google's clients read."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NotRequired

from pydantic_core import to_json
from starlette.responses import Response
from typing_extensions import TypedDict

from unbarb_shared.errors import UnbarbError

logger = logging.getLogger(__name__)

JSON = "application/json"

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    409: "ABORTED",
    413: "INVALID_ARGUMENT",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


class Problem(TypedDict):
    """What went wrong. `details` are as Google gave them."""

    code: int
    message: str
    status: str
    details: NotRequired[list[dict[str, Any]]]


class Refusal(TypedDict):
    """The body of every error."""

    error: Problem


class RequestError(Exception):
    """A request that is refused."""

    def __init__(self, code: int, message: str, *details: dict[str, Any]) -> None:
        super().__init__(message)
        self.code = code
        self._details = details

    def body(self) -> bytes:
        """The answer's JSON."""
        status = _STATUSES.get(self.code, "UNKNOWN")
        problem = Problem(code=self.code, message=str(self), status=status)
        if self._details:
            problem["details"] = list(self._details)
        return to_json(Refusal(error=problem))

    def response(self) -> Response:
        """The answer to send."""
        headers = {"Retry-After": "1"} if self.code in (429, 503) else {}
        if self.code == 401:
            headers["WWW-Authenticate"] = "Bearer"
        return Response(self.body(), self.code, headers, JSON)


def busy() -> RequestError:
    """The refusal at a limit on load."""
    return RequestError(429, "The server is busy. Try again shortly.")


def wrong_key(path: str) -> RequestError:
    """Google answered with a 400 and this detail, and its clients look for them."""
    return RequestError(
        400 if path.startswith("/v1alpha1") else 401,
        "API key not valid. Please pass a valid API key.",
        {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"},
    )


@contextmanager
def unavailable_if_sinks_fail() -> Iterator[None]:
    """The caller is told to try again, so nothing is lost."""
    try:
        yield
    except (UnbarbError, OSError) as error:
        logger.error("a request failed: %s", safe_description(error))
        raise RequestError(503, "A sink or the review queue failed. The log says why.") from None


def safe_description(error: Exception) -> str:
    """Our own errors quote no post and no secret. Any other's message might."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if isinstance(error, UnbarbError) else type(error).__name__
