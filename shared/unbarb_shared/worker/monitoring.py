"""What a service shows its operator: JSON logs, Prometheus metrics and probes."""

import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import prometheus_client as prometheus

from unbarb_shared.records import Result
from unbarb_shared.worker.loop import Delivery

CONTENT_TYPE = prometheus.CONTENT_TYPE_LATEST
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class JsonFormatter(logging.Formatter):
    """One JSON object a line."""

    def __init__(self, stage: str) -> None:
        super().__init__()
        self._stage = stage

    def format(self, record: logging.LogRecord) -> str:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        return json.dumps({"time": when, "level": level, "stage": self._stage, "message": message})


class Metrics:
    """One process's metrics, each labelled with its stage."""

    def __init__(self, stage: str) -> None:
        self.registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self._stage = stage

        def count(name: str, about: str, *labels: str) -> prometheus.Counter:
            return prometheus.Counter(name, about, ["stage", *labels], "unbarb", registry=registry)

        def seconds(name: str, about: str) -> prometheus.Histogram:
            histogram = prometheus.Histogram(
                name, about, ["stage"], "unbarb", registry=registry, buckets=_SECONDS
            )
            return histogram.labels(stage)

        self._posts = count("posts", "Posts delivered.").labels(stage)
        self._dead = count("dead_letters", "Posts that could not be processed.").labels(stage)
        self._actions = count("actions", "Results delivered, by action.", "action")
        self._batch = seconds("batch_seconds", "Time to process, deliver and commit a batch.")
        self._latency = seconds("latency_seconds", "Age of a batch's first message when delivered.")
        self.lag = prometheus.Gauge(
            "lag", "Messages waiting for this replica.", ["stage"], "unbarb", registry=registry
        ).labels(stage)

    def observe(self, delivery: Delivery, produced_at: float | None = None) -> None:
        """Count a batch."""
        self._posts.inc(len(delivery.records))
        self._dead.inc(delivery.dead_letters)
        self._batch.observe(delivery.seconds)
        if produced_at:
            self._latency.observe(max(0.0, time.time() - produced_at))
        actions = Counter(r.action for r in delivery.records if isinstance(r, Result))
        for action, count in actions.items():
            self._actions.labels(self._stage, action).inc(count)

    def observe_scoring(self, seconds: float) -> None:
        """Count a post that was only scored."""
        self._posts.inc()
        self._batch.observe(seconds)

    def exposition(self) -> bytes:
        """The text that Prometheus scrapes."""
        return prometheus.generate_latest(self.registry)


def serve_probes(
    address: tuple[str, int], metrics: Metrics, checks: dict[str, Callable[[], bool]]
) -> None:
    """Answer `/metrics`, and each check's path with 200 or 503, on a thread."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self.path == "/metrics":
                status, body = HTTPStatus.OK, metrics.exposition()
            elif self.path in checks:
                status = HTTPStatus.OK if checks[self.path]() else HTTPStatus.SERVICE_UNAVAILABLE
                body = status.phrase.encode()
            else:
                status, body = HTTPStatus.NOT_FOUND, b""
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(address, Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
