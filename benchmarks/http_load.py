"""`unbarb serve` under wrk on loopback, beside a plain FastAPI wrapper of toxic-bert."""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import feed, parser, print_table
from peers import reference

SECONDS = 10
SCRIPT = """
local bodies, next_body = {}, 0
for line in io.lines("BODIES") do bodies[#bodies + 1] = line end
function request()
  next_body = next_body % #bodies + 1
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, bodies[next_body])
end
function done(run, latency)
  local failed = run.errors.status + run.errors.timeout
  print("RESULT", run.requests / run.duration * 1e6, latency:percentile(50) / 1e3,
        latency:percentile(99) / 1e3, failed)
end
"""


def wrapper():
    """The peer, as people write it."""
    from fastapi import FastAPI

    app, score = FastAPI(), reference()

    @app.post("/v1alpha1/comments:analyze")
    def analyze(body: dict):
        return {"scores": score([body["comment"]["text"]])[0]}

    return app


def under_load(name, command, script):
    """A row for each number of connections."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", *command, "--port", str(port)], cwd=sys.path[0]
    )
    try:
        while socket.socket().connect_ex(("127.0.0.1", port)) and server.poll() is None:
            time.sleep(0.2)
        time.sleep(2)
        url = f"http://127.0.0.1:{port}/v1alpha1/comments:analyze"
        for connections in (1, 32):
            load = [
                "wrk",
                "-t1",
                f"-c{connections}",
                f"-d{SECONDS}s",
                "--timeout=10s",
                "-s",
                script,
            ]
            figures = subprocess.check_output([*load, url], text=True).split("RESULT")[1].split()
            rate, median, worst, failed = map(float, figures)
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
            timings = f"{rate:,.0f}", f"{median:.1f}", f"{worst:.1f}"
            yield name, connections, *timings, int(failed), int(peak) // 1024
    finally:
        server.kill()


def main():
    """Print the table."""
    texts = feed(parser(__doc__).parse_args().data)
    with tempfile.TemporaryDirectory() as folder:
        bodies, script = Path(folder, "bodies"), Path(folder, "load.lua")
        requests = (
            {"comment": {"text": t}, "requestedAttributes": {"TOXICITY": {}}} for t in texts
        )
        bodies.write_text("\n".join(map(json.dumps, requests)))
        script.write_text(SCRIPT.replace("BODIES", str(bodies)))
        peer = ["uvicorn", "--factory", "http_load:wrapper", "--log-level", "error"]
        rows = [
            *under_load("`unbarb serve`", ["unbarb", "serve"], script),
            *under_load("FastAPI and toxic-bert", peer, script),
        ]
    headings = (
        "",
        "Connections",
        "Requests a second",
        "Median, ms",
        "99th, ms",
        "Failed",
        "Peak MB",
    )
    print_table(headings, rows)


if __name__ == "__main__":
    main()
