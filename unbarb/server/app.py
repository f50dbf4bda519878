"""The routes."""

import logging
import time
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from unbarb import __version__
from unbarb.moderator import as_posts
from unbarb.pipeline.assembly import Pipeline
from unbarb.server.batcher import Batcher
from unbarb.server.errors import RequestError
from unbarb.server.guard import Guard
from unbarb.server.live import LiveFeed
from unbarb.server.options import HttpOptions
from unbarb.server.perspective import Perspective, discovery_document
from unbarb_shared.errors import UnbarbError
from unbarb_shared.records import Result
from unbarb_shared.worker.loop import Delivery
from unbarb_shared.worker.monitoring import CONTENT_TYPE, Metrics

logger = logging.getLogger(__name__)

MAX_TEXTS = 1000

_JSON = "application/json"
_PAGE_FILES = {
    "/": ("page.html", "text/html"),
    "/docs": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/theme.css": ("theme.css", "text/css"),
    "/page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Texts(BaseModel):
    """The texts to judge."""

    texts: list[str] = Field(max_length=MAX_TEXTS, examples=[["Fix the damn build, you idiot."]])


class Results(BaseModel):
    """One result for each text, in order."""

    results: list[Result]


class About(BaseModel):
    """What this server runs."""

    model: str
    thresholds: dict[str, float]
    live: bool


def create_app(pipeline: Pipeline, options: HttpOptions, feed: LiveFeed | None) -> ASGIApp:
    """The whole server."""
    app = FastAPI(title="unbarb", version=__version__, docs_url=None, redoc_url=None)
    metrics = Metrics("serve")
    _add_perspective(app, Perspective(pipeline.model, options.suggestions), options, metrics)
    _add_native(app, pipeline, feed, metrics)
    for path, (name, kind) in _PAGE_FILES.items():
        content = files(__package__).joinpath("static", name).read_bytes()
        app.add_route(path, _constant(Response(content, headers=_PAGE_HEADERS, media_type=kind)))
    for problem in (RequestError, RequestValidationError, HTTPException, UnbarbError):
        app.add_exception_handler(problem, _refuse)
    return Guard(app, options)


def _add_perspective(
    app: FastAPI, api: Perspective, options: HttpOptions, metrics: Metrics
) -> None:
    # Plain routes: these are the hot path, and their clients expect Google's errors.
    async def analyze(request: Request) -> Response:
        started = time.monotonic()
        answer = await api.analyze(await request.body())
        metrics.observe_scoring(time.monotonic() - started)
        return Response(to_json(answer), media_type=_JSON)

    async def suggest(request: Request) -> Response:
        return Response(to_json(await api.suggest(await request.body())), media_type=_JSON)

    async def discover(request: Request) -> Response:
        document = discovery_document(options.public_url or str(request.base_url))
        return Response(to_json(document), media_type=_JSON)

    app.add_route("/v1alpha1/comments:analyze", analyze, ["POST"])
    app.add_route("/v1alpha1/comments:suggestscore", suggest, ["POST"])
    app.add_route("/$discovery/rest", discover)


def _add_native(app: FastAPI, pipeline: Pipeline, feed: LiveFeed | None, metrics: Metrics) -> None:
    batcher = Batcher(pipeline.moderate)

    @app.post("/v1/moderate", response_model=Results)
    async def moderate(request: Texts) -> Response:
        """Score up to 1,000 texts, and rewrite the flagged ones."""
        started = time.monotonic()
        results = await batcher.submit(as_posts(request.texts))
        metrics.observe(Delivery(results, 0, time.monotonic() - started))
        return Response(to_json({"results": results}), media_type=_JSON)

    @app.get("/v1/about")
    async def about() -> About:
        """The model, the thresholds in force, and whether there is a live stream."""
        thresholds = pipeline.thresholds
        return About(model=pipeline.model.version, thresholds=thresholds, live=bool(feed))

    @app.get("/v1/stream", response_class=StreamingResponse)
    async def stream() -> Response:
        """The live page's server-sent events: the latest results, and counts for each second."""
        if not feed:
            raise RequestError(404, "Start the server with an INPUT or --kafka to have a stream.")
        headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        return StreamingResponse(feed.events(), headers=headers, media_type="text/event-stream")

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """200 once the model is loaded. It needs no key."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def scrape() -> Response:
        """Prometheus metrics."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE)


def _constant(response: Response) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        return response

    return endpoint


async def _refuse(request: Request, error: Any) -> Response:
    """FastAPI's own answers would quote the post back."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = RequestError(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    elif isinstance(error, HTTPException):
        error = RequestError(error.status_code, error.detail)
    elif isinstance(error, UnbarbError):
        logger.error("%s", error)
        error = RequestError(500, "The model failed.")
    refusal: RequestError = error
    return refusal.response()
