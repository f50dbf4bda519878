"""The things that users swap (sources, classifiers and sinks) and how they are found."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import TypeAdapter, ValidationError

from unbarb_shared.errors import ConfigError, UnbarbError, describe
from unbarb_shared.records import Post, Result

Kind = Literal["classifier", "source", "sink"]


@runtime_checkable
class Classifier(Protocol):
    """Scores texts.

    It may also have a `name` for results, and `english_only = True` to have posts in other
    languages marked `unsupported`. One that knows several may list their codes in `languages`, and
    have `score_as(texts, language)` for callers that name the language.
    """

    @property
    def labels(self) -> Sequence[str]:
        """The labels that it scores: any of the standard ones, or its own."""

    @property
    def version(self) -> str:
        """Changes whenever the scores do."""

    @property
    def thresholds(self) -> Mapping[str, float]:
        """For each label, the score from which a text is flagged unless a policy says otherwise."""

    def score(self, texts: Sequence[str]) -> Sequence[Mapping[str, float | None]]:
        """A probability for each label of each text, whatever else is in the batch."""


@runtime_checkable
class Source(Protocol):
    """Yields posts.

    It may also have `progress()`, giving the share read so far, and `live = True` if it has no
    end: a live source runs beside the other inputs, and resumes after a restart by default.
    """

    def read(self, cursor: str | None = None) -> Iterator[Post]:
        """Every post after the one that carried `cursor`, each with a cursor of its own."""


@runtime_checkable
class Sink(Protocol):
    """Takes results, at least once each, and in order for each post.

    A later result replaces an earlier one with its `source` and `id`, and one whose `op` is
    "delete" removes it. Results come without `text` and `meta`, unless the user asks for those or
    the sink has `takes_text = True`.
    """

    def deliver(self, results: Sequence[Result], /) -> None:
        """Return only once the results would survive a crash. Raising stops the run."""

    def close(self) -> None:
        """Release what the sink holds. It is also called after a failure."""


def installed(kind: Kind) -> list[str]:
    """The names under which plugins of this kind are installed."""
    return sorted(entry_points(group=f"unbarb.{kind}s").names)


def find_plugin(kind: Kind, spec: str) -> tuple[Any, list[str]]:
    """The factory that `NAME[:ARGUMENT]` or `module:Class[:ARGUMENT]` names, and its arguments."""
    name, _, argument = spec.partition(":")
    if found := entry_points(group=f"unbarb.{kind}s", name=name):
        factory = found[name].load()
    else:
        attribute, _, argument = argument.partition(":")
        factory = _import(kind, name, attribute)
    return factory, [argument] if argument else []


def load_plugin(kind: Kind, spec: str, options: Mapping[str, Any]) -> Any:
    """Build a plugin, with `options` as its keyword arguments."""
    factory, arguments = find_plugin(kind, spec)
    try:
        signature = inspect.signature(factory)
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise ConfigError(f"{kind} '{plugin_name(spec)}': {error}") from None
    typed = {key: _convert(key, value, signature) for key, value in options.items()}
    return factory(*arguments, **typed)


def plugin_name(spec: str) -> str:
    """For messages: the rest of a spec may be a URL with a password."""
    return spec.partition(":")[0]


@contextmanager
def naming_the_plugin(kind: Kind, spec: str, failure: type[UnbarbError]) -> Iterator[None]:
    """Around a plugin's own code: an unexpected exception becomes one line that names it."""
    try:
        yield
    except (UnbarbError, OSError):
        raise
    except Exception as error:
        # Its message may quote a post or a secret, so only the chained exception has it.
        raise failure(
            f"{kind} '{plugin_name(spec)}' failed with {type(error).__name__}; "
            "UNBARB_DEBUG=1 shows where"
        ) from error


def _import(kind: Kind, module: str, attribute: str) -> Any:
    folder = ", a model's folder" if kind == "classifier" else ""
    choices = f"use one of {', '.join(installed(kind))}{folder}, or module:Class"
    if not attribute:
        raise ConfigError(f"no {kind} is named '{module}': {choices}")
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(
            f"cannot load {kind} '{module}:{attribute}' ({error}): {choices}"
        ) from None


def _convert(name: str, value: Any, signature: inspect.Signature) -> Any:
    """Options from the command line and the environment are strings; annotations type them."""
    parameter = signature.parameters.get(name)
    if parameter is None or parameter.annotation is parameter.empty or not isinstance(value, str):
        return value
    try:
        return TypeAdapter(parameter.annotation).validate_python(value)
    except ValidationError as error:
        raise ConfigError(f"option {name}: {describe(error)}") from None
