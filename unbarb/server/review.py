"""The review queue's API."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import Request
from starlette.responses import Response

from unbarb.pipeline.assembly import Pipeline
from unbarb.review import browsing, case, decisions
from unbarb.review.browsing import Filter, Item, LogPage, Page
from unbarb.review.decisions import ConflictError, NotInQueueError, Ruling
from unbarb.review.queue import ReviewQueue
from unbarb.review.summary import Summary, summarize
from unbarb.server.bodies import read_body
from unbarb.server.endpoints import Endpoint, json_response
from unbarb.server.errors import RequestError, unavailable_if_sinks_fail
from unbarb.server.keys import Keys
from unbarb.server.scheduler import Scheduler, off_the_loop
from unbarb_shared.errors import InputError, describe
from unbarb_shared.records import MAX_POST_CHARACTERS, Post, Result

_THREADS = 4
_STATUSES = {InputError: 400, NotInQueueError: 404, ConflictError: 409}
_MODERATORS_ONLY = {403: "The key is no moderator's, or the site is not allowed."}
_OF_ONE_POST = {404: "The post is not in the queue.", 409: "The post is not as the caller thinks."}

M = TypeVar("M", bound=BaseModel)
Number = Annotated[int, Field(gt=0, lt=2**63)]
Limit = Annotated[int, Field(ge=1, le=200)]


class ItemsQuery(Filter):
    """Which page of which items."""

    limit: Limit = 50
    after: str | None = Field(None, pattern=r"^[0-9]\.[0-9]{1,18}$")


class LogQuery(BaseModel):
    """Which page of the log."""

    model_config = ConfigDict(extra="forbid")

    limit: Limit = 50
    after: Number | None = None


class NextQuery(Filter):
    """Which item to open."""

    skipped: list[Number] = Field([], max_length=5000, description="Numbers to pass over.")
    preferred: Number | None = Field(None, description="To keep an item open, send its number.")


class Next(BaseModel):
    """The item that the moderator now has open, if any matches."""

    moderator: str
    item: Item | None


class Filing(BaseModel):
    """An author's appeal, or a reader's report."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: str = "http"
    id: str
    note: str | None = Field(None, max_length=2000, description="Their words, for the moderator.")
    text: str | None = Field(
        None,
        strict=True,
        max_length=MAX_POST_CHARACTERS,
        description="The post as it was written. Needed unless it is in the queue.",
    )
    community: str | None = None
    author: str | None = None
    parent_id: str | None = None


class Filed(BaseModel):
    """It tells a key that may only score nothing of what the queue holds."""

    waiting: bool = Field(description="False if a moderator has answered such a request already.")


class ReviewApi:
    """`/v1/review`."""

    def __init__(
        self, queue: ReviewQueue, keys: Keys, pipeline: Pipeline, scheduler: Scheduler
    ) -> None:
        self._queue = queue
        self._keys = keys
        self._pipeline = pipeline
        self._scheduler = scheduler
        self._threads = ThreadPoolExecutor(_THREADS, "unbarb-review")
        guarded = partial(Endpoint, refusals=_MODERATORS_ONLY)
        filing = partial(Endpoint, "POST", answer=Filed, body=Filing, refusals=_OF_ONE_POST)
        deciding = partial(Endpoint, refusals=_MODERATORS_ONLY | _OF_ONE_POST)
        self.endpoints = [
            guarded("GET", "/v1/review", self._items, Page, query=ItemsQuery),
            guarded("GET", "/v1/review/summary", self._summary, Summary),
            guarded("POST", "/v1/review/next", self._next, Next, NextQuery),
            deciding("POST", "/v1/review/decisions", self._decide, Item, Ruling),
            guarded("GET", "/v1/review/log", self._log, LogPage, query=LogQuery),
            filing("/v1/review/appeals", self._appeal),
            filing("/v1/review/reports", self._report),
        ]

    async def _items(self, request: Request) -> Response:
        """The posts that wait for a moderator, the most urgent first, in pages."""
        self._moderator(request)
        query, database = _query(ItemsQuery, request), self._queue.database
        return await self._answer(
            lambda: browsing.page_of_items(database, query, query.limit, query.after)
        )

    async def _summary(self, request: Request) -> Response:
        """Counts, the oldest wait, and how often each label is overturned."""
        self._moderator(request)
        return await self._answer(lambda: summarize(self._queue))

    async def _next(self, request: Request) -> Response:
        """Open the most urgent item that no other moderator has open."""
        moderator, query = self._moderator(request), await _body(NextQuery, request)

        def claim() -> Next:
            item = browsing.claim_next(
                self._queue, moderator, query, query.skipped, query.preferred
            )
            return Next(moderator=moderator, item=item)

        return await self._answer(claim)

    async def _decide(self, request: Request) -> Response:
        """Release, withhold or edit a post, or undo that."""
        moderator, ruling = self._moderator(request), await _body(Ruling, request)
        return await self._answer(lambda: Item.of(decisions.decide(self._queue, ruling, moderator)))

    async def _log(self, request: Request) -> Response:
        """Who decided what and when, the newest first, in pages."""
        self._moderator(request)
        query, database = _query(LogQuery, request), self._queue.database
        return await self._answer(lambda: browsing.page_of_log(database, query.limit, query.after))

    async def _appeal(self, request: Request) -> Response:
        """File an author's appeal against a post's being withheld or rewritten."""
        return await self._file("appeal", await _body(Filing, request))

    async def _report(self, request: Request) -> Response:
        """File a reader's report of a post that is shown."""
        return await self._file("report", await _body(Filing, request))

    async def _file(self, kind: case.Request, filing: Filing) -> Response:
        judged = None if filing.text is None else await self._judge(filing)

        def file() -> Filed:
            waiting = decisions.request_review(
                self._queue, kind, filing.source, filing.id, judged=judged, note=filing.note
            )
            return Filed(waiting=waiting)

        return await self._answer(file)

    async def _judge(self, filing: Filing) -> Result:
        post = Post(**filing.model_dump(exclude={"note"}))
        if unscored := post.why_unscored():
            raise RequestError(400, f"text: {unscored[1]}")
        slices = self._scheduler.run(self._pipeline.moderate, [post], [len(post.text or "")])
        [[result]] = [answers async for answers in slices]
        if isinstance(result, RequestError):
            raise result
        return result

    def _moderator(self, request: Request) -> str:
        return self._keys.moderator(
            request.scope["query_string"].decode("latin-1"), request.headers
        )

    async def _answer(self, work: Callable[[], Any]) -> Response:
        def respond() -> Response:
            with unavailable_if_sinks_fail():
                try:
                    return json_response(work())
                except (InputError, NotInQueueError, ConflictError) as error:
                    raise RequestError(_STATUSES[type(error)], str(error)) from None

        response = await asyncio.get_running_loop().run_in_executor(self._threads, respond)
        response.headers["Cache-Control"] = "no-store"
        return response


def _query(kind: type[M], request: Request) -> M:
    given = {name: value for name, value in request.query_params.items() if name != "key"}
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise RequestError(400, describe(error)) from None


async def _body(kind: type[M], request: Request) -> M:
    body = await request.body()
    try:
        return await off_the_loop(len(body), read_body, kind, body)
    except ValueError as error:
        raise RequestError(400, str(error)) from None
