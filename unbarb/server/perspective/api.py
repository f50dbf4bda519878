"""Perspective's endpoints: the two methods, batches of them, and the discovery document."""

import secrets
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from unbarb.server.endpoints import Endpoint, json_response
from unbarb.server.errors import JSON, RequestError, wrong_key
from unbarb.server.keys import Keys
from unbarb.server.options import HttpOptions
from unbarb.server.perspective.messages import (
    AnalyzeAnswer,
    AnalyzeRequest,
    SuggestAnswer,
    SuggestRequest,
)
from unbarb.server.perspective.methods import PATHS, Call, Method, Methods
from unbarb.server.perspective.multipart import Part, read_parts, write_end, write_part
from unbarb.server.scheduler import Scheduler, off_the_loop
from unbarb_classifier.models.model import Model
from unbarb_shared.worker.monitoring import Metrics

_MULTIPART = "multipart/mixed"
_METHODS = {path: method for method, path in PATHS.items()}
_BATCH_PATHS = ("/batch", "/batch/commentanalyzer/v1alpha1")
_EXAMPLES = {
    "Score a comment as Perspective did": {
        "comment": {"text": "You idiot"},
        "requestedAttributes": {"TOXICITY": {}},
    }
}


class PerspectiveApi:
    """Carries calls between HTTP and `Methods`."""

    def __init__(
        self, model: Model, options: HttpOptions, keys: Keys, scheduler: Scheduler, metrics: Metrics
    ) -> None:
        self._methods = Methods(model, options)
        self._public_url = options.public_url
        self._keys = keys
        self._scheduler = scheduler
        self._metrics = metrics
        analyze, suggest = PATHS["analyze"], PATHS["suggestscore"]
        self.endpoints = [
            Endpoint(
                "POST", analyze, self._analyze, AnalyzeAnswer, AnalyzeRequest, examples=_EXAMPLES
            ),
            Endpoint("POST", suggest, self._suggest, SuggestAnswer, SuggestRequest),
            *(
                Endpoint("POST", path, self._batch, _MULTIPART, _MULTIPART, key="in the body")
                for path in _BATCH_PATHS
            ),
            Endpoint("GET", "/$discovery/rest", self._discover, dict, key="none"),
        ]

    async def _analyze(self, request: Request) -> Response:
        """Score a comment on Perspective's attributes."""
        return await self._single("analyze", request)

    async def _suggest(self, request: Request) -> Response:
        """Say what a comment should have scored. It is kept only with --suggestions."""
        return await self._single("suggestscore", request)

    async def _batch(self, request: Request) -> Response:
        """Up to 1,000 of Perspective's calls. The key goes on the batch, or on each call."""
        body = await request.body()
        parts, calls = await off_the_loop(len(body), self._read_batch, request, body)
        boundary = f"batch_{secrets.token_hex(16)}"

        # Streamed, since scores for every sentence can be far larger than the request.
        async def written() -> AsyncIterator[bytes]:
            unanswered = iter(parts)
            async for answers in self._answers(calls):
                yield b"".join(write_part(boundary, next(unanswered), each) for each in answers)
            yield write_end(boundary)

        return StreamingResponse(written(), media_type=f"{_MULTIPART}; boundary={boundary}")

    async def _discover(self, request: Request) -> Response:
        """The document from which Google's libraries build their clients."""
        return json_response(_discovery_document(self._public_url or str(request.base_url)))

    async def _single(self, method: Method, request: Request) -> Response:
        call = Call(method, await request.body())
        [[answer]] = [answers async for answers in self._answers([call])]
        if isinstance(answer, RequestError):
            return answer.response()
        return Response(answer, media_type=JSON)

    async def _answers(
        self, calls: Sequence[Call | RequestError]
    ) -> AsyncIterator[list[bytes | RequestError]]:
        started, unanswered = time.monotonic(), iter(calls)
        sizes = [call.size if isinstance(call, Call) else 0 for call in calls]
        async for answers in self._scheduler.run(self._methods.answer, calls, sizes):
            for answer, call in zip(answers, unanswered, strict=False):
                if (
                    isinstance(answer, bytes)
                    and isinstance(call, Call)
                    and call.method == "analyze"
                ):
                    self._metrics.observe_scoring(time.monotonic() - started)
            yield answers

    def _read_batch(
        self, request: Request, body: bytes
    ) -> tuple[list[Part], list[Call | RequestError]]:
        parts = read_parts(request.headers.get("content-type", ""), body)
        has_key = self._keys.let_in(
            request.scope["query_string"].decode("latin-1"), request.headers
        )
        return parts, [self._call(part, has_key) for part in parts]

    def _call(self, part: Part, batch_has_key: bool) -> Call | RequestError:
        if not part.method:
            return RequestError(400, "This part of the batch is not an HTTP request.")
        # Behind a proxy, the path still has the prefix of --public-url.
        _, version, rest = unquote(part.path).rpartition("/v1alpha1/")
        method = _METHODS.get(version + rest)
        if not method or part.method != "POST":
            return RequestError(404, "A batch takes comments:analyze and comments:suggestscore.")
        if not (batch_has_key or self._keys.let_in(part.query, part.headers)):
            return wrong_key(PATHS[method])
        return Call(method, part.body)


def _discovery_document(root_url: str) -> dict[str, Any]:
    root_url = root_url.rstrip("/") + "/"
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": path.lstrip("/"),
            "httpMethod": "POST",
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": "Body"},
            "response": {"$ref": "Body"},
        }
        for name, path in PATHS.items()
    }
    common = ("key", "alt", "fields", "quotaUser", "prettyPrint")
    return {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: {"type": "any", "location": "query"} for name in common},
        "schemas": {"Body": {"id": "Body", "type": "object"}},
        "resources": {"comments": {"methods": methods}},
    }
