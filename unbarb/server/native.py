"""The native API."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator
from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from unbarb.moderator import as_posts
from unbarb.pipeline.assembly import Pipeline
from unbarb.server.bodies import read_body
from unbarb.server.endpoints import Endpoint
from unbarb.server.errors import JSON, RequestError, unavailable_if_sinks_fail
from unbarb.server.live.feed import LiveFeed
from unbarb.server.scheduler import MEDIUM, Scheduler, off_the_loop
from unbarb.sinks.group import Sinks
from unbarb_classifier.explain import explain
from unbarb_shared.records import Post, Result
from unbarb_shared.worker.loop import Delivery
from unbarb_shared.worker.monitoring import Metrics

MAX_TEXTS = 1000
MAX_EXPLAINED = 10

# What work is worth in characters, for the scheduler.
_POST_SIZE = 100
_EXPLANATION_SIZE = MEDIUM + 1

_EXAMPLES = {
    "Moderate texts": {"texts": ["Fix the damn build, you idiot."]},
    "Moderate posts, and pass on a deletion": {
        "posts": [
            {"source": "forum", "id": "41", "community": "gardening", "text": "Lovely roses!"},
            {"source": "forum", "id": "17", "op": "delete"},
        ]
    },
    "Explain a score": {"texts": ["You idiot"], "explain": True},
}


class SentPost(BaseModel):
    """A post, an edit under the same `source` and `id`, or a deletion."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    source: str = "http"
    id: str | StrictInt
    op: Literal["post", "delete"] = "post"
    text: str | None = Field(None, strict=True, description="Needed, except in a deletion.")
    community: str | None = None
    author: str | None = None
    parent_id: str | None = None
    created_at: datetime | None = None
    meta: dict[str, Any] = Field({}, description="Anything of yours. It comes back in the result.")

    @model_validator(mode="after")
    def _check_text(self) -> Self:
        if self.op == "delete":
            self.text = None
        elif self.text is None:
            raise ValueError("a post needs a text")
        return self


class Moderation(BaseModel):
    """What to judge: either `texts` or `posts`."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"oneOf": [{"required": ["texts"]}, {"required": ["posts"]}]},
    )

    texts: list[str] = Field([], max_length=MAX_TEXTS)
    posts: list[SentPost] = Field([], max_length=MAX_TEXTS)
    explain: bool = Field(False, description=f"Explain each score, for up to {MAX_EXPLAINED}.")

    @model_validator(mode="after")
    def _check_amount(self) -> Self:
        if len(self.model_fields_set & {"texts", "posts"}) != 1:
            raise ValueError("send either texts or posts")
        if self.explain and len(self.texts or self.posts) > MAX_EXPLAINED:
            raise ValueError(f"explain takes at most {MAX_EXPLAINED} texts")
        return self


class Verdict(Result):
    """The verdict on a post. `output` is the only field that is safe to show."""

    explanation: dict[str, Any] | None = Field(
        None, description="With `explain`: each word's share of each score, or null if unscored."
    )


class Results(BaseModel):
    """One result for each text or post, in order."""

    results: list[Verdict]


class NativeApi:
    """`/v1/moderate`."""

    def __init__(
        self,
        pipeline: Pipeline,
        scheduler: Scheduler,
        metrics: Metrics,
        feed: LiveFeed | None,
        sinks: Sinks | None,
    ) -> None:
        self._feed = feed
        self._sinks = sinks
        self._sinks_thread = ThreadPoolExecutor(1, "unbarb-sinks")  # a slow sink takes no other
        self._pipeline = pipeline
        self._scheduler = scheduler
        self._metrics = metrics
        self.endpoints = [
            Endpoint(
                "POST", "/v1/moderate", self._moderate, Results, Moderation, examples=_EXAMPLES
            )
        ]

    async def _moderate(self, request: Request) -> Response:
        """Score up to 1,000 texts or posts, and rewrite the flagged ones."""
        started, body = time.monotonic(), await request.body()
        posts, asked = await off_the_loop(len(body), _read_posts, body)
        work = self._moderate_and_explain if asked.explain else self._pipeline.moderate
        overhead = _EXPLANATION_SIZE if asked.explain else _POST_SIZE
        sizes = [overhead + len(post.text or "") for post in posts]
        results: list[Result] = []
        encoded: list[bytes] = []
        async for answers in self._scheduler.run(work, posts, sizes):
            for answer in answers:
                if isinstance(answer, RequestError):
                    raise answer
                results.append(answer)
                encoded.append(to_json(answer))
            if len(results) < len(posts) and await request.is_disconnected():
                raise ClientDisconnect
        if self._feed:
            self._feed.deliver([result for result in results if result.is_deletion])
        if self._sinks and asked.posts:  # `texts` have no ids by which a sink could know them
            loop = asyncio.get_running_loop()
            encoded = await loop.run_in_executor(self._sinks_thread, _publish, self._sinks, results)
        self._metrics.observe(Delivery(results, 0, time.monotonic() - started))
        return Response(b'{"results":[%b]}' % b",".join(encoded), media_type=JSON)

    def _moderate_and_explain(self, posts: Sequence[Post]) -> list[Result]:
        model = self._pipeline.model
        return [
            Verdict(**dict(r), explanation=explain(model, r.text) if r.scores and r.text else None)
            for r in self._pipeline.moderate(posts)
        ]


def _publish(sinks: Sinks, results: list[Result]) -> list[bytes]:
    """The answers, with moderators' decisions applied. No sink gets an explanation."""
    plain = [
        Result(**dict(result)) if isinstance(result, Verdict) else result for result in results
    ]
    with unavailable_if_sinks_fail():
        published = sinks.publish(plain)
    pairs = zip(results, published, strict=True)
    return [to_json(result.model_copy(update=dict(final))) for result, final in pairs]


def _read_posts(body: bytes) -> tuple[list[Post], Moderation]:
    try:
        request = read_body(Moderation, body)
    except ValueError as error:
        raise RequestError(400, str(error)) from None
    posts = as_posts(request.texts) or [Post(**dict(post)) for post in request.posts]
    return posts, request
