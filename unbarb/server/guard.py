"""Decide who gets in, and how much of them, before any route runs."""

import asyncio
import hashlib
import hmac
import ipaddress
from urllib.parse import parse_qs, urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unbarb.server.errors import RequestError
from unbarb.server.options import HttpOptions

MAX_BODY_BYTES = 2_000_000
MAX_IN_FLIGHT = 512
_MAX_BYTES_IN_FLIGHT = 2 * MAX_BODY_BYTES
_BODY_SECONDS = 10
_LOCAL_ENDINGS = (".localhost", ".cluster.local", ".svc", ".internal")
_OPEN_PATHS = frozenset(
    {"/", "/docs", "/page.js", "/page.css", "/theme.css", "/healthz", "/openapi.json"}
)


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """Checks the site, the key and the load, and reads the body within its limit."""

    def __init__(self, app: ASGIApp, options: HttpOptions) -> None:
        self._app = app
        self._keys = [_digest(key) for key in options.api_keys]
        self._public = urlsplit(options.public_url or "")
        self._any_host = bool(options.api_keys)
        self._requests = 0
        self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            self._check_site(headers)
            if scope["path"] in _OPEN_PATHS and scope["method"] != "POST":
                return await self._app(scope, receive, send)
            self._check_key(scope, headers)
            await self._admit(scope, receive, send)
        except RequestError as refusal:
            await refusal.response()(scope, receive, send)

    def _check_site(self, headers: dict[str, str]) -> None:
        host = headers.get("host", "")
        name = host.rpartition(":")[0].strip("[]") if host[-1:].isdigit() and ":" in host else host
        # A foreign name that resolves to this machine is how a web site gets round the browser.
        if not (
            self._any_host or _is_local_name(name.strip("[]")) or name == self._public.hostname
        ):
            raise RequestError(403, "Unknown host name: set --public-url, or UNBARB_API_KEYS.")
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2] not in (
            host,
            self._public.netloc or host,
        ):
            raise RequestError(403, "Other web sites may not use this server.")

    def _check_key(self, scope: Scope, headers: dict[str, str]) -> None:
        if not self._keys:
            return
        in_query = parse_qs(scope["query_string"].decode("latin-1")).get("key", [""])[0]
        bearer = headers.get("authorization", "").partition(" ")[2]
        given = _digest(in_query or headers.get("x-goog-api-key") or bearer)
        if not sum(hmac.compare_digest(given, key) for key in self._keys):
            code = 400 if scope["path"].startswith(("/v1alpha1", "/$discovery")) else 401
            raise RequestError(code, "API key not valid. Please pass a valid API key.")

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        self._requests += 1
        try:
            self._check_load()
            await self._read(body, receive)
            pending: list[Message] = [{"type": "http.request", "body": bytes(body)}]

            async def replay() -> Message:
                return pending.pop() if pending else await receive()

            await self._app(scope, replay, send)
        finally:
            self._requests -= 1
            self._bytes -= len(body)

    async def _read(self, body: bytearray, receive: Receive) -> None:
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                more = True
                while more:
                    message = await receive()
                    body += message.get("body", b"")
                    self._bytes += len(message.get("body", b""))
                    if len(body) > MAX_BODY_BYTES:
                        raise RequestError(413, f"A body holds at most {MAX_BODY_BYTES:,} bytes.")
                    self._check_load()
                    more = message.get("more_body", False)
        except TimeoutError:
            raise RequestError(408, "The body did not arrive in time.") from None

    def _check_load(self) -> None:
        if self._requests > MAX_IN_FLIGHT or self._bytes > _MAX_BYTES_IN_FLIGHT:
            raise RequestError(429, "The server is busy. Try again shortly.")


def _is_local_name(name: str) -> bool:
    """An address, or a name with no dot such as a container's: nothing a web site can own."""
    return "." not in name or name.replace(".", "").isdigit() or name.endswith(_LOCAL_ENDINGS)


def _digest(key: str) -> bytes:
    """Digests are equally long, so comparing them does not give away a key's length."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
