"""A forum in one file. It sends each post to unbarb, and shows only what the webhook brings back.

It has no accounts, so anyone may delete any post. docs/webhook.md says how to run it.
"""

import asyncio
import os
import sqlite3
import uuid
from pathlib import Path
from urllib.parse import parse_qsl

import requests
from standardwebhooks import Webhook, WebhookVerificationError
from starlette.applications import Starlette
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.templating import Jinja2Templates

SOURCE = "forum"
UNBARB = os.environ.get("FORUM_UNBARB", "http://127.0.0.1:8080")

webhook = Webhook(os.environ["UNBARB_WEBHOOK_SECRET"])
templates = Jinja2Templates(Path(__file__).parent)  # it escapes all that it puts into a page
database = sqlite3.connect(os.environ.get("FORUM_DATABASE", "forum.db"), check_same_thread=False)
database.row_factory = sqlite3.Row
database.execute("CREATE TABLE IF NOT EXISTS posts (id PRIMARY KEY, action, output, sequence)")


async def moderate(**body):
    """The result for one text or post."""
    url = f"{UNBARB}/v1/moderate"
    response = await asyncio.to_thread(requests.post, url, json=body, timeout=60)
    response.raise_for_status()
    return response.json()["results"][0]


async def page(request, status=200, **form):
    """The posts, and the form."""
    posts = database.execute("SELECT * FROM posts ORDER BY rowid").fetchall()
    return templates.TemplateResponse(request, "page.html", {"posts": posts, **form}, status)


async def write(request):
    """Give the author unbarb's advice first. A draft goes as `texts`, which reach no sink."""
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    text, id = form.get("text", ""), uuid.uuid4().hex
    try:
        if "anyway" not in form and (draft := await moderate(texts=[text]))["advice"]:
            return await page(request, text=text, draft=draft)
        with database:  # first, since the webhook can come before the answer does
            database.execute("INSERT INTO posts VALUES (?, 'waiting', NULL, 0)", [id])
        await moderate(posts=[{"source": SOURCE, "id": id, "text": text}])
    except requests.RequestException:
        forget(id)
        return await page(request, 503, text=text, problem="That was not posted. Try again.")
    return RedirectResponse("/", 303)


async def delete(request):
    """Tell unbarb, which erases the post from the review queue too."""
    id = request.path_params["id"]
    try:
        await moderate(posts=[{"source": SOURCE, "id": id, "op": "delete"}])
    except requests.RequestException:
        return await page(request, 503, problem="That was not deleted. Try again.")
    forget(id)
    return RedirectResponse("/", 303)


def forget(id):
    """No result can bring it back, since the webhook only updates rows."""
    with database:
        database.execute("DELETE FROM posts WHERE id = ?", [id])


async def receive(request):
    """Store the model's results and the moderators' alike, unless a newer one is here already."""
    try:
        message = webhook.verify(await request.body(), dict(request.headers))
    except (WebhookVerificationError, ValueError):
        return Response(status_code=401)
    with database:
        database.executemany(
            "UPDATE posts SET action = :action, output = :output, sequence = :sequence"
            " WHERE id = :id AND sequence < :sequence",
            [result for result in message["data"]["results"] if result["source"] == SOURCE],
        )
    return Response(status_code=204)


app = Starlette(
    routes=[
        Route("/", page),
        Route("/", write, methods=["POST"]),
        Route("/posts/{id}/delete", delete, methods=["POST"]),
        Route("/unbarb", receive, methods=["POST"]),
    ]
)
