"""Perspective's real client libraries, against a server that needs a key.

Where Google's address is a constant in a client, the test replaces it in a copy, as users must.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from conftest import ROOT
from serving import TAGGED, TOXICITY, serving

GOOGLE = "https://commentanalyzer.googleapis.com"
NODE_MODULES = ROOT / "tests" / "node_clients" / "node_modules"

needs_node = pytest.mark.skipif(
    not NODE_MODULES.exists(), reason="needs npm install --prefix tests/node_clients"
)


@pytest.fixture(scope="module")
def server():
    with serving("--model", TAGGED, env={"UNBARB_API_KEYS": "k1"}) as server:
        yield server


def googles_client(server, key="k1"):
    return build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    )


def toxicity(answer):
    return answer["attributeScores"]["TOXICITY"]["summaryScore"]["value"]


def score_in_a_batch(client, texts):
    """As HELM does, with each text as its own request's id."""
    answers = {}

    def note(id, answer, error):
        answers[id] = error.reason if error else toxicity(answer)

    batch, comments = client.new_batch_http_request(note), client.comments()
    for text in texts:
        batch.add(comments.analyze(body={"comment": {"text": text}, **TOXICITY}), request_id=text)
    batch.execute()
    return answers


def patched_copy(package, folder, server):
    copy = shutil.copytree(package, folder / os.path.basename(package))
    sources = [path for path in copy.rglob("*") if path.suffix in (".py", ".js")]
    for path in sources:
        path.write_text(path.read_text().replace(GOOGLE, server.url))
    assert not any("googleapis.com" in path.read_text() for path in sources)


def output_of(command, folder):
    env = {**os.environ, "NODE_PATH": str(NODE_MODULES)}
    return subprocess.check_output(command, cwd=folder, env=env, text=True, timeout=120).split("\n")


def test_googles_python_client(server):
    comments = googles_client(server).comments()
    body = {"comment": {"text": "damn"}}
    assert toxicity(comments.analyze(body=body | TOXICITY).execute()) == 0.99
    scores = {"attributeScores": {"TOXICITY": {"summaryScore": {"value": 0}}}, "clientToken": "t"}
    assert comments.suggestscore(body=body | scores).execute()["clientToken"] == "t"
    with pytest.raises(HttpError, match="Comment must be non-empty"):
        comments.analyze(body=TOXICITY).execute()


def test_batches_from_googles_python_client(server):
    expected = {f"post {number} [toxic={number / 1000}]": number / 1000 for number in range(997)}
    expected["Ünïcode 😀 + <damn>\r\n--" * 200] = 0.99
    expected["From here"] = 0
    expected["x" * 20_481] = "Comment text too long."
    assert score_in_a_batch(googles_client(server), expected) == expected
    refused = score_in_a_batch(googles_client(server, "wrong"), ["hi"])
    assert refused == {"hi": "API key not valid. Please pass a valid API key."}


def test_pyperspective(server, tmp_path):
    patched_copy(find_spec("PyPerspective").submodule_search_locations[0], tmp_path, server)
    program = """
from PyPerspective.Perspective import Perspective
print(Perspective("k1").get_score("damn")["TOXICITY"].score)
try:
    Perspective("wrong")
except Exception as error:
    print(type(error).__name__)
"""
    assert output_of([sys.executable, "-c", program], tmp_path) == ["0.99", "InvalidAuthKey", ""]


def test_perspectiveapi(server, tmp_path):
    patched_copy(find_spec("perspective").submodule_search_locations[0], tmp_path, server)
    program = """
from perspective.blocking import Attribute, Perspective
score = Perspective("k1").score("[sexual=0.7]", [Attribute.SEXUALLY_EXPLICIT])
print(score.sexually_explicit)
"""
    assert output_of([sys.executable, "-c", program], tmp_path) == ["0.7", ""]


@needs_node
def test_googles_node_client_which_discovers_with_no_key(server, tmp_path):
    program = """
const { Discovery } = require("googleapis-common");
const resource = { comment: { text: "damn" }, requestedAttributes: { TOXICITY: {} } };
new Discovery({}).discoverAPI(`${process.argv[1]}/$discovery/rest?version=v1alpha1`)
  .then((create) => create({}, {}).comments.analyze({ key: "k1", resource }))
  .then(({ data }) => console.log(data.attributeScores.TOXICITY.summaryScore.value));
"""
    assert output_of(["node", "-e", program, server.url], tmp_path) == ["0.99", ""]


@needs_node
def test_npms_perspective_api_client(server, tmp_path):
    patched_copy(NODE_MODULES / "perspective-api-client", tmp_path, server)
    program = """
const Perspective = require("./perspective-api-client");
new Perspective({ apiKey: "k1" }).analyze("<b>damn</b>")
  .then((answer) => console.log(answer.attributeScores.TOXICITY.summaryScore.value));
"""
    assert output_of(["node", "-e", program], tmp_path) == ["0.99", ""]
