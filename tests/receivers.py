"""A site that receives the webhook, and checks each message with the Standard Webhooks library."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests, no other").decode()
SIGNING = {"UNBARB_WEBHOOK_SECRET": SECRET}


class Receiver(ThreadingHTTPServer):
    """`answer(results)` gives the status for a message. With None, the connection is dropped."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?token=hunter2"
        self.answer = lambda results: 204
        self.requests = []
        """The headers and the results of each message with a good signature."""
        self.results = []
        """Of the messages that it accepted."""

    def outputs(self, id):
        return [result["output"] for result in self.results if result["id"] == id]

    def shown(self):
        """What a site shows that simply takes each result as it comes."""
        latest = {result["id"]: result["output"] for result in self.results}
        return {id: output for id, output in latest.items() if output is not None}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            results = Webhook(SECRET).verify(body, dict(self.headers))["data"]["results"]
        except WebhookVerificationError:
            status = 400
        else:
            self.server.requests.append((self.headers, results))
            status = self.server.answer(results)
        if status is None:
            self.close_connection = True
            return
        if status < 300:
            self.server.results += results
        self.send_response(status)
        self.send_header("content-length", "0")
        self.send_header("location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.02], daemon=True).start()
        yield receiver
        receiver.shutdown()
