"""Pack results into messages, and retry each until the receiver takes it or refuses it for good."""

import json
import logging
import random
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

from unbarb.sinks.options import WebhookOptions
from unbarb.sinks.webhook.endpoint import CONNECTIONS, Answer, Endpoint
from unbarb_shared import wire
from unbarb_shared.records import PRIVATE_FIELDS, Result, next_sequence

logger = logging.getLogger(__name__)

_MESSAGE_BYTES = 96_000  # Express takes 100 kB unless it is told otherwise
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
_LONGEST_ASKED_PAUSE_SECONDS = 600
_REFUSALS_TO_BELIEVE = 2
_CRASHES_TO_BELIEVE = 4


class Parcel(NamedTuple):
    """One result, as JSON."""

    sequence: int
    post: str
    body: bytes

    @classmethod
    def of(cls, result: Result, *, with_text: bool) -> "Parcel":
        """For a result that has its `sequence`."""
        body = wire.encode(result, None if with_text else PRIVATE_FIELDS)
        return cls(result.sequence or 0, json.dumps([result.source, result.id]), body)


@dataclass
class Outcome:
    """What came of one request on each connection."""

    accepted: list[Parcel] = field(default_factory=list)
    refused: dict[Parcel, str] = field(default_factory=dict)
    """With the reason, for those that the receiver will not take while it takes others."""
    pause: float = 0
    """The seconds to wait before going on."""


class _Message(NamedTuple):
    parcels: Sequence[Parcel]
    strikes: int = 0
    """How often it failed while an empty message was accepted."""


def first_of_each_post(parcels: Iterable[Parcel]) -> list[Parcel]:
    """What may be under way at one time, so that no retry can overtake a post's next result."""
    first: dict[str, Parcel] = {}
    for parcel in parcels:
        first.setdefault(parcel.post, parcel)
    return list(first.values())


class Courier:
    """With `blames_crashes`, a result that keeps getting a 500 counts as refused.

    A receiver whose database is down answers the same, so that suits only a sender that retries
    refused results by itself.
    """

    def __init__(self, options: WebhookOptions, *, blames_crashes: bool = False) -> None:
        self._endpoint = Endpoint(options.webhook or "", options.webhook_secret)
        self._most = options.webhook_batch
        self._blames_crashes = blames_crashes
        self._connections = ThreadPoolExecutor(CONNECTIONS)
        self._failures = 0
        self.refuses_all: str | None = None
        """Set while the receiver keeps refusing even an empty message, to what it answers."""

    def send(self, parcels: Sequence[Parcel]) -> Iterator[Outcome]:
        """Go on until each parcel is accepted or refused. No two may be about one post."""
        messages = deque(self._packed(parcels))
        while messages:
            sent = [messages.popleft() for _ in range(min(CONNECTIONS, len(messages)))]
            answers = self._connections.map(self._post, [message.parcels for message in sent])
            outcome, failed = Outcome(), []
            for message, answer in zip(sent, answers, strict=True):
                if answer.is_accepted:
                    outcome.accepted += message.parcels
                else:
                    failed.append((message, answer))
            if outcome.accepted:
                self._failures, self.refuses_all = 0, None
            if failed:
                messages += self._to_retry(failed, outcome)
            yield outcome

    def close(self) -> None:
        """Close the connections."""
        self._connections.shutdown()
        self._endpoint.close()

    def _packed(self, parcels: Sequence[Parcel]) -> Iterator[_Message]:
        start = size = 0
        for index, parcel in enumerate(parcels):
            size += len(parcel.body) + 1
            if index > start and (index - start == self._most or size > _MESSAGE_BYTES):
                yield _Message(parcels[start:index])
                start, size = index, len(parcel.body) + 1
        if parcels:
            yield _Message(parcels[start:])

    def _post(self, parcels: Sequence[Parcel]) -> Answer:
        newest = max((parcel.sequence for parcel in parcels), default=next_sequence())
        made = datetime.fromtimestamp(newest / 1e6, UTC).isoformat().encode()
        results = b",".join(parcel.body for parcel in parcels)
        return self._endpoint.post(
            b'{"type":"posts.moderated","timestamp":"%b","data":{"results":[%b]}}' % (made, results)
        )

    def _to_retry(self, failed: list[tuple[_Message, Answer]], outcome: Outcome) -> list[_Message]:
        """Halve a message that the receiver will not take, until the result to blame is alone."""
        answers = [answer for _, answer in failed]
        # A wrong secret or address is refused too, and must not drain the feed into refusals.
        probe = self._post([]) if any(map(self._strikes_to_believe, answers)) else None
        retries, must_wait = [], False
        for (parcels, strikes), answer in failed:
            enough = self._strikes_to_believe(answer) if probe and probe.is_accepted else 0
            strikes += bool(enough)
            if not enough or strikes < enough:
                retries.append(_Message(parcels, strikes))
                must_wait = True
            elif half := len(parcels) // 2:
                retries += _Message(parcels[:half], strikes), _Message(parcels[half:], strikes)
                must_wait |= not (answer.is_refusal or outcome.accepted)
            else:
                outcome.refused[parcels[0]] = f"the webhook refused it with {answer.description}"
                must_wait |= not (answer.is_refusal or outcome.accepted)
        if must_wait:
            outcome.pause = self._pause_after(answers, probe)
        return retries

    def _strikes_to_believe(self, answer: Answer) -> int:
        """0 for an answer that is never a message's fault."""
        if self._blames_crashes and answer.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            return _CRASHES_TO_BELIEVE
        return _REFUSALS_TO_BELIEVE if answer.is_refusal else 0

    def _pause_after(self, answers: list[Answer], probe: Answer | None) -> float:
        longest = min(_FIRST_PAUSE_SECONDS * 2 ** min(self._failures, 10), _LONGEST_PAUSE_SECONDS)
        asked = min(max(answer.retry_after for answer in answers), _LONGEST_ASKED_PAUSE_SECONDS)
        seconds = max(longest * random.uniform(0.75, 1), asked)
        problem = answers[0].description
        self._failures, self.refuses_all = self._failures + 1, None
        if probe and probe.is_refusal:
            problem = f"{probe.description}, also to an empty message; check the URL and the secret"
            if self._failures > _REFUSALS_TO_BELIEVE:
                self.refuses_all = problem
        logger.warning("the webhook gave %s; trying again in %.1f s", problem, seconds)
        return seconds
