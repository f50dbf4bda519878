"""The reports can be read at any width, in real browsers."""

import json
import random

import pytest

from conftest import unbarb
from serving import TAGGED
from stack import KEYWORDS
from unbarb_shared.labels import LABELS

FAULTS = """
const seen = (selector) => [...document.querySelectorAll(selector)].filter((node) =>
  node.getBoundingClientRect().width > 0 && (node.closest("svg") ?? node).checkVisibility());
const isOutside = (text) => {
  const [own, frame] = [text, text.closest("svg")].map((node) => node.getBoundingClientRect());
  return own.left < frame.left - 2 || own.right > frame.right + 2;
};
const pixels = (text) => {
  const svg = text.closest("svg");
  const scale = svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
  return scale * parseFloat(getComputedStyle(text).fontSize);
};
const words = (nodes) => nodes.map((node) => node.textContent.trim().slice(0, 40));
return {
  clipped: words(seen("html, .card, td").filter((n) => n.scrollWidth > n.clientWidth + 1)),
  cutAxes: words(seen("svg text").filter(isOutside)),
  tinyAxes: words(seen("svg text").filter((text) => pixels(text) < 10)),
  hasAxes: seen("svg text").length > 0,
};
"""
LONG_NAME = f"{KEYWORDS}:{'a_multilingual_toxicity_model_with_a_long_name_' * 3}"


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("reports"), random.Random(0)
    rows = [
        {
            "text": " ".join(f"[{label}={rng.random():.2f}]" for label in LABELS[: n % 9]) + " hi",
            "created_at": f"2024-{n % 12 + 1:02}-{n % 28 + 1:02}T00:00:00Z",
            "community": f"a_community_with_a_very_long_name_and_the_number_{n % 3}",
            **{label: rng.randrange(2) for label in LABELS},
        }
        for n in range(300)
    ]
    data = folder / "posts.jsonl"
    data.write_text("\n".join(map(json.dumps, rows)))
    models = ["--model", TAGGED, "--model", LONG_NAME]
    unbarb("evaluate", data, *models, "--html", folder / "evaluation.html")
    unbarb("report", data, "-o", folder / "report.html")
    return folder


@pytest.mark.parametrize("name", ["evaluation.html", "report.html"])
def test_tables_are_whole_and_axes_legible(page, reports, name):
    page.open((reports / name).as_uri())
    for width in (390, 480, 600, 768, 960, 1110, 1400):
        page.resize(width)
        whole = {"clipped": [], "cutAxes": [], "tinyAxes": [], "hasAxes": True}
        assert page.run(FAULTS) == whole, width
