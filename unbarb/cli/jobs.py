"""What each command does: it joins an inbox, a stage and an outbox."""

import io
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from unbarb.cli.running import work
from unbarb.outputs import open_results, standard_output
from unbarb.outputs.terminal import show_verdict
from unbarb_extractor.stage import Extractor
from unbarb_shared import wire
from unbarb_shared.errors import ConfigError
from unbarb_shared.policy import Policy
from unbarb_shared.records import Post, ScoredPost
from unbarb_shared.settings import Settings
from unbarb_shared.transports.pipe import read_records

if TYPE_CHECKING:
    from unbarb.moderator import Moderator


def check(text: str, **options: Any) -> None:
    """`unbarb check`."""
    settings = _settings(options)
    results = _moderator(settings).moderate([text])
    if settings.json_output:
        standard_output().deliver(results)
    else:
        show_verdict(results[0])


def run(inputs: list[str], **options: Any) -> None:
    """`unbarb run`."""
    settings = _settings(options)
    posts = Extractor(inputs, settings)
    outbox = open_results(settings, inputs)
    work(posts, _moderator(settings).process, outbox, settings, progress=posts.progress)


def extract(inputs: list[str], **options: Any) -> None:
    """`unbarb extract`."""
    settings = _settings(options)
    posts = Extractor(inputs, settings)
    work(posts, list, standard_output(inputs), settings, in_pipeline=True)


def classify(**options: Any) -> None:
    """`unbarb classify`."""
    from unbarb_classifier.model import load_model
    from unbarb_classifier.stage import Classify

    settings = _settings(options)
    posts = _from_standard_input(Post, "unbarb extract FILE")
    stage = Classify(load_model(settings.model, settings.model_options))
    work(posts, stage, standard_output(["-"]), settings, in_pipeline=True)


def neutralize(**options: Any) -> None:
    """`unbarb neutralize`."""
    from unbarb_classifier.model import load_model
    from unbarb_neutralizer.stage import Neutralize

    settings = _settings(options)
    posts = _from_standard_input(ScoredPost, "unbarb classify")
    outbox = open_results(settings, ["-"])
    stage = Neutralize(load_model(settings.model, settings.model_options), _policy(settings))
    work(posts, stage, outbox, settings)


def _settings(options: dict[str, Any]) -> Settings:
    for name in ("model_options", "source_options"):
        pairs = [pair.partition("=") for pair in options.get(name) or ()]
        if bad := [key for key, equals, _ in pairs if not equals]:
            raise ConfigError(f"write the option '{bad[0]}' as KEY=VALUE")
        options[name] = {key.replace("-", "_"): value for key, _, value in pairs}
    return Settings.load(**options)


def _policy(settings: Settings) -> Policy:
    policy = Policy.load(settings.policy) if settings.policy else Policy()
    policy.mode = settings.mode or policy.mode
    return policy


def _moderator(settings: Settings) -> "Moderator":
    from unbarb.moderator import Moderator

    return Moderator(settings.model, _policy(settings), settings.model_options)


def _from_standard_input(kind: type[wire.P], earlier_stage: str) -> Iterator[wire.P]:
    if sys.stdin.isatty():
        raise ConfigError(f"this stage reads a pipe: put '{earlier_stage} |' before it")
    # Not sys.stdin: a thread blocked on that would hang the interpreter's exit.
    return read_records(kind, io.BufferedReader(io.FileIO(0, closefd=False)))
