"""`unbarb serve`, as a separate process on a free port."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager

import httpx

from conftest import COMMAND, ENVIRONMENT

ANALYZE = "/v1alpha1/comments:analyze"
SUGGEST = "/v1alpha1/comments:suggestscore"
MODERATE = "/v1/moderate"
TOXICITY = {"requestedAttributes": {"TOXICITY": {}}}
TAGGED = "plugins_for_tests:Tagged"


class Server(subprocess.Popen):
    url: str
    client: httpx.Client

    def analyze(self, text, **fields):
        return self.client.post(ANALYZE, json={"comment": {"text": text}, **TOXICITY, **fields})

    def moderate(self, **body):
        return self.client.post(MODERATE, json=body)

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.client.base_url.port), timeout=90)

    def feed(self, *rows):
        """For a server that follows its standard input."""
        self.stdin.write(b"".join(json.dumps(row).encode() + b"\n" for row in rows))
        self.stdin.flush()

    @contextmanager
    def events(self, **query):
        with self.client.stream("GET", "/v1/stream", params=query) as response:
            lines = filter(None, response.iter_lines())
            yield (json.loads(line.removeprefix("data: ")) for line in lines)


@contextmanager
def serving(*arguments, env=None, port=0, command=COMMAND, **popen):
    server = Server(
        [*command, "serve", "--port", str(port), *map(str, arguments)],
        stderr=subprocess.PIPE,
        env={**ENVIRONMENT, **(env or {})},
        **popen,
    )
    try:
        log = ""
        while not (listening := re.search(r"Listening on (\S+)", log)):
            line = server.stderr.readline().decode()
            assert line, log
            log += line
        server.url = listening[1]
        with httpx.Client(base_url=server.url, timeout=90) as server.client:
            yield server
    finally:
        server.kill()
        server.wait()
