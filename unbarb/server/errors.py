"""Error answers, all in the envelope that Google's clients read."""

from typing import Any

from fastapi.responses import JSONResponse

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    413: "INVALID_ARGUMENT",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
}
_DETAIL_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


class RequestError(Exception):
    """A request that is refused. `details` are Perspective's, such as `errorType`."""

    def __init__(self, code: int, message: str, **details: Any) -> None:
        super().__init__(message)
        self._code = code
        self._details = details

    def response(self) -> JSONResponse:
        """The answer to send."""
        status = _STATUSES.get(self._code, "UNKNOWN")
        error: dict[str, Any] = {"code": self._code, "message": str(self), "status": status}
        if self._details:
            error["details"] = [{"@type": _DETAIL_TYPE, **self._details}]
        headers = {"Retry-After": "1"} if self._code == 429 else None
        return JSONResponse({"error": error}, self._code, headers)
