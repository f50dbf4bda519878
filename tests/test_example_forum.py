"""examples/forum and `unbarb serve`, each in its own process."""

import re
import subprocess
import sys
from contextlib import suppress

import httpx

from conftest import ENVIRONMENT, ROOT, free_port
from moderators import THREAT
from receivers import SIGNING
from serving import serving
from stack import KEYWORDS, eventually


def test_a_post_gets_advice_is_held_is_released_and_is_deleted(tmp_path):
    port = free_port()
    site = httpx.Client(base_url=f"http://127.0.0.1:{port}", follow_redirects=True, timeout=90)
    sinks = ["--review", "review.db", "--webhook", f"{site.base_url}/unbarb"]
    env = SIGNING | {"UNBARB_WEBHOOK_BACKLOG": "backlog.db"}

    def page():
        with suppress(httpx.ConnectError):
            return site.get("/").text
        return ""

    with site, serving("--model", KEYWORDS, *sinks, env=env, cwd=tmp_path) as server:
        command = ["uvicorn", "--app-dir", ROOT / "examples/forum", "app:app", "--port", str(port)]
        env = ENVIRONMENT | SIGNING | {"FORUM_UNBARB": server.url}
        forum = subprocess.Popen([sys.executable, "-m", *command], env=env, cwd=tmp_path)
        try:
            eventually(page)
            rude = "</textarea><b>the damn build"
            advice = server.moderate(texts=[rude]).json()["results"][0]["advice"]
            draft = site.post("/", data={"text": rude}).text
            assert advice in draft and "<b>" not in draft and "<article>" not in draft
            site.post("/", data={"text": "<script>alert(1)</script>"})
            assert "<script>" not in eventually(lambda: "&lt;script&gt;" in page() and page())

            site.post("/", data={"text": THREAT, "anyway": "yes"})
            eventually(lambda: "is not shown" in page())
            id = re.findall(r"/posts/(\w+)/delete", page())[-1]
            forged = {"source": "forum", "id": id, "output": THREAT, "sequence": 2**53}
            assert site.post("/unbarb", json={"data": {"results": [forged]}}).status_code == 401
            assert THREAT not in page()

            decision = {"source": "forum", "id": id, "decision": "release"}
            server.client.post("/v1/review/decisions", json=decision).raise_for_status()
            eventually(lambda: THREAT in page())
            assert THREAT not in site.post(f"/posts/{id}/delete").text

            server.kill()
            failed = site.post("/", data={"text": "a long post"})
            assert failed.status_code == 503 and "a long post</textarea>" in failed.text
        finally:
            forum.kill()
            forum.wait()
