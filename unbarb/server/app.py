"""Put the endpoints, the page and the guard together."""

from collections.abc import Awaitable, Callable, Iterator
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from unbarb.pipeline.assembly import Pipeline
from unbarb.server.endpoints import Endpoint, json_response
from unbarb.server.errors import RequestError
from unbarb.server.guard import Guard
from unbarb.server.keys import Keys
from unbarb.server.live.feed import LiveFeed
from unbarb.server.live.stream import LiveApi
from unbarb.server.native import NativeApi
from unbarb.server.openapi import openapi_document
from unbarb.server.options import HttpOptions
from unbarb.server.perspective.api import PerspectiveApi
from unbarb.server.scheduler import Scheduler
from unbarb.sinks.group import Sinks
from unbarb_shared.labels import LABELS
from unbarb_shared.worker.monitoring import CONTENT_TYPE, Metrics

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_PAGE_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class About(BaseModel):
    """What this server runs."""

    model: str
    labels: list[str] = Field(description="The standard labels, and any of the model's own.")
    thresholds: dict[str, float] = Field(description="For each label that the model scores.")
    live: bool
    sinks: bool = Field(description="Whether the results of `posts` go on to sinks.")
    review: bool = Field(description="Whether there is a review queue.")
    needs_key: bool


def create_app(
    pipeline: Pipeline,
    options: HttpOptions,
    scheduler: Scheduler,
    feed: LiveFeed | None,
    sinks: Sinks | None,
) -> ASGIApp:
    """The whole server."""
    keys, metrics = Keys(options), Metrics("serve")
    about = About(
        model=pipeline.model.version,
        labels=list(dict.fromkeys([*LABELS, *pipeline.model.labels])),
        thresholds=pipeline.thresholds,
        live=feed is not None,
        sinks=sinks is not None,
        review=bool(sinks and sinks.review),
        needs_key=bool(options.api_keys),
    )
    endpoints = [
        *NativeApi(pipeline, scheduler, metrics, feed, sinks).endpoints,
        *PerspectiveApi(pipeline.model, options, keys, scheduler, metrics).endpoints,
        *LiveApi(feed, keys).endpoints,
        *_status_endpoints(about, metrics, feed if sinks else None),
    ]
    if sinks and sinks.review:
        from unbarb.server.review import ReviewApi  # SQLAlchemy is slow to import

        endpoints += ReviewApi(sinks.review, keys, pipeline, scheduler).endpoints
    constants = dict(_page_files())
    constants["/openapi.json"] = json_response(
        openapi_document(endpoints, has_keys=about.needs_key)
    )
    routes = [Route(e.path, e.handler, methods=[e.method]) for e in endpoints]
    routes += [Route(path, _constant(response)) for path, response in constants.items()]
    keyless = {(e.method, e.path) for e in endpoints if e.key != "needed"}
    keyless |= {("GET", path) for path in constants}
    handlers: dict[Any, Any] = {RequestError: _refuse, HTTPException: _refuse}
    handlers[ClientDisconnect] = _say_nothing
    app = Guard(Starlette(routes=routes, exception_handlers=handlers), options, keys, keyless)
    if not options.allow_origin:
        return app
    return CORSMiddleware(
        app,
        allow_origins=options.allow_origin,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )


def _status_endpoints(about: About, metrics: Metrics, to_sinks: LiveFeed | None) -> list[Endpoint]:
    async def describe(request: Request) -> Response:
        """The model, the thresholds in force, and whether there is a live stream."""
        return json_response(about)

    async def health(request: Request) -> Response:
        """200 once the model is loaded, and 503 if the feed to the sinks has failed."""
        if to_sinks and to_sinks.has_failed:
            raise RequestError(503, "the server's input has stopped; its log says why")
        return json_response({"status": "ok"})

    async def scrape(request: Request) -> Response:
        """Prometheus metrics."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE)

    return [
        Endpoint("GET", "/v1/about", describe, About),
        Endpoint("GET", "/healthz", health, dict, key="none"),
        Endpoint("GET", "/metrics", scrape, "text/plain"),
    ]


def _page_files() -> Iterator[tuple[str, Response]]:
    for file in files(__package__).joinpath("static").iterdir():
        if kind := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            response = Response(file.read_bytes(), headers=_PAGE_HEADERS, media_type=kind)
            for path in ("/", "/docs") if file.name == "page.html" else (f"/{file.name}",):
                yield path, response


def _constant(response: Response) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        return response

    return endpoint


async def _refuse(request: Request, error: RequestError | HTTPException) -> Response:
    if isinstance(error, RequestError):
        return error.response()
    response = RequestError(error.status_code, error.detail).response()
    response.headers.update(error.headers or {})
    return response


async def _say_nothing(request: Request, error: ClientDisconnect) -> Response:
    return Response()
