"""Let concurrent requests share the model's batches."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")


class Batcher(Generic[In, Out]):
    """Whatever arrives during one batch makes up the next, so a lone request never waits."""

    def __init__(self, work: Callable[[Sequence[In]], Sequence[Out]]) -> None:
        self._work = work
        self._waiting: list[tuple[Sequence[In], asyncio.Future[Sequence[Out]]]] = []
        self._running: asyncio.Task[None] | None = None

    async def submit(self, items: Sequence[In]) -> Sequence[Out]:
        """One answer for each item."""
        answer: asyncio.Future[Sequence[Out]] = asyncio.get_running_loop().create_future()
        self._waiting.append((items, answer))
        self._running = self._running or asyncio.create_task(self._drain())
        return await answer

    async def _drain(self) -> None:
        while self._waiting:
            requests, self._waiting = self._waiting, []
            await self._answer(requests)
        self._running = None

    async def _answer(
        self, requests: list[tuple[Sequence[In], asyncio.Future[Sequence[Out]]]]
    ) -> None:
        try:
            batch = [item for items, _ in requests for item in items]
            answers = iter(await asyncio.to_thread(self._work, batch))
        except Exception as error:
            if len(requests) > 1:  # one request's text must not fail the others
                for request in requests:
                    await self._answer([request])
            elif not requests[0][1].done():
                requests[0][1].set_exception(error)
            return
        for items, future in requests:
            own = [next(answers) for _ in items]
            if not future.done():
                future.set_result(own)
