"""Decide who gets in, and how much of them, before any route runs."""

import asyncio
import ipaddress
from collections import Counter
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unbarb.server.errors import RequestError, busy, wrong_key
from unbarb.server.keys import Keys
from unbarb.server.options import HttpOptions
from unbarb.server.scheduler import MEDIUM, size_class

MAX_BODY_BYTES = 2_000_000
_MAX_IN_PROGRESS = (512, 512, 256, 64)
"""For each size class. One size cannot use up the places of another."""
_MAX_LARGE_BYTES = 2 * MAX_BODY_BYTES
_BODY_SECONDS = 10
_LOCAL_ENDINGS = (".localhost", ".cluster.local", ".svc", ".internal")


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Checks the site, the key and the load. `keyless` holds pairs of a method and a path."""

    def __init__(
        self, app: ASGIApp, options: HttpOptions, keys: Keys, keyless: Collection[tuple[str, str]]
    ) -> None:
        self._app = app
        self._keys = keys
        self._keyless = keyless
        self._public = urlsplit(options.public_url or "")
        self._origins = options.allow_origin
        self._any_host = bool(options.api_keys)
        self._load = _Load(app)
        # A batch has its keys in its body, so anyone can send one. They must not crowd others out.
        self._keyless_load = _Load(app)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        try:
            self._check_site(headers)
            has_key = self._keys.let_in(scope["query_string"].decode("latin-1"), headers)
            if not has_key and (method, path) not in self._keyless:
                raise wrong_key(path)
            if method == "POST":
                await (self._load if has_key else self._keyless_load).admit(scope, receive, send)
            else:
                await self._app(scope, receive, send)
        except RequestError as refusal:
            await refusal.response()(scope, receive, send)
        except ClientDisconnect:
            pass

    def _check_site(self, headers: Headers) -> None:
        host = headers.get("host", "")
        name = host.rpartition(":")[0] if host[-1:].isdigit() and ":" in host else host
        name = name.strip("[]")
        # A foreign name that resolves to this machine is how a web site gets round the browser.
        if not (self._any_host or _is_local_name(name) or name == self._public.hostname):
            raise RequestError(403, "Unknown host name: set --public-url, or UNBARB_API_KEYS.")
        origin = headers.get("origin")
        if origin is None or origin in self._origins:
            return
        if origin.partition("://")[2] not in (host, self._public.netloc or host):
            raise RequestError(403, "Other web sites need --allow-origin to use this server.")


class _Load:
    """Reads each body within its limits, and counts the requests in progress."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests: Counter[int] = Counter()
        self._large_bytes = 0

    async def admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        try:
            await self._read(body, Request(scope, receive))
            await self._serve(bytes(body), scope, receive, send)
        finally:
            self._large_bytes -= _large_part(body)

    async def _read(self, body: bytearray, request: Request) -> None:
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    before = _large_part(body)
                    body += chunk
                    self._large_bytes += _large_part(body) - before
                    if len(body) > MAX_BODY_BYTES:
                        raise RequestError(413, f"A body holds at most {MAX_BODY_BYTES:,} bytes.")
                    if _large_part(body) and self._large_bytes > _MAX_LARGE_BYTES:
                        raise busy()
        except TimeoutError:
            raise RequestError(408, "The body did not arrive in time.") from None

    async def _serve(self, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        pending: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        size = size_class(len(body))
        if self._requests[size] >= _MAX_IN_PROGRESS[size]:
            raise busy()
        self._requests[size] += 1
        try:
            await self._app(scope, replay, send)
        finally:
            self._requests[size] -= 1


def _large_part(body: bytearray) -> int:
    return max(0, len(body) - MEDIUM)


def _is_local_name(name: str) -> bool:
    """An address, or a name with no dot such as a container's: nothing a web site can own."""
    return "." not in name or name.replace(".", "").isdigit() or name.endswith(_LOCAL_ENDINGS)
