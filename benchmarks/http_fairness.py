"""How long a small request takes while `unbarb serve` is busy with others."""

import json
import statistics
import threading
import time
from contextlib import suppress
from itertools import cycle, islice

import httpx

from common import feed, parser, print_table

PAUSE_SECONDS = 0.02


def loads(texts, analyze, moderate):
    """For each kind of load: its path, its body, and how many clients send it over and over."""
    prose = " ".join(islice(cycle(texts), 40_000))

    def pieces(count, size):
        return {"texts": [prose[n * size : (n + 1) * size] for n in range(count)]}

    def spans(text):
        attributes = {"TOXICITY": {}}
        return {
            "comment": {"text": text},
            "requestedAttributes": attributes,
            "spanAnnotations": True,
        }

    return {
        "Nothing": (moderate, {}, 0),
        "1,000 texts of 1,700 characters": (moderate, pieces(1000, 1700), 1),
        "15 texts of 100,000 characters": (moderate, pieces(15, 100_000), 1),
        "10 texts to explain": (moderate, pieces(10, 200) | {"explain": True}, 1),
        "20,000 dots, with spans": (analyze, spans("." * 20_000 + "x"), 1),
        "3,000 sentences, with spans": (analyze, spans(" ".join(f"{n}!" for n in range(3000))), 1),
        "16 clients with 1,500 characters each": (moderate, pieces(1, 1500), 16),
        "16 clients with 400 characters each": (moderate, pieces(1, 400), 16),
    }


def keep_sending(client, path, body):
    """Until the server is gone."""
    with suppress(httpx.TransportError, RuntimeError):
        while True:
            client.post(path, content=body, timeout=None).raise_for_status()


def waits(server, seconds):
    """Milliseconds for each of the small requests."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(PAUSE_SECONDS)
        started = time.perf_counter()
        server.moderate(texts=["hello"]).raise_for_status()
        yield (time.perf_counter() - started) * 1000


def main():
    """Print the table."""
    from serving import ANALYZE, MODERATE, serving

    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=10, help="for each kind of load")
    options = arguments.parse_args()
    rows = []
    for name, (path, body, clients) in loads(feed(options.data), ANALYZE, MODERATE).items():
        with serving() as server:
            sending = server.client, path, json.dumps(body, ensure_ascii=False).encode()
            for _ in range(clients):
                threading.Thread(target=keep_sending, args=sending, daemon=True).start()
            times = sorted(waits(server, options.seconds))
        figures = statistics.median(times), times[len(times) * 99 // 100], times[-1]
        rows.append((name, *(f"{figure:.0f}" for figure in figures)))
    print_table(("Meanwhile", "Median, ms", "99th, ms", "Worst, ms"), rows)


if __name__ == "__main__":
    main()
