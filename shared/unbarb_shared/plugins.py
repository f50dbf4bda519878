"""The two things that users swap, classifiers and sources, and how they are found."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import TypeAdapter, ValidationError

from unbarb_shared.errors import ConfigError, describe
from unbarb_shared.records import Post

Kind = Literal["classifier", "source"]


@runtime_checkable
class Classifier(Protocol):
    """Scores texts.

    It may also have a `name` for results, and `english_only = True` to have posts in other
    languages marked `unsupported`.
    """

    @property
    def labels(self) -> Sequence[str]:
        """The labels that it scores: any of the six, or its own."""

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


def installed(kind: Kind) -> list[str]:
    """The names under which plugins of this kind are installed."""
    return sorted(entry_points(group=f"unbarb.{kind}s").names)


def load_plugin(kind: Kind, spec: str, options: Mapping[str, Any]) -> Any:
    """Build the plugin that `NAME[:ARGUMENT]` or `module:Class[:ARGUMENT]` names."""
    name, _, argument = spec.partition(":")
    if found := entry_points(group=f"unbarb.{kind}s", name=name):
        factory = found[name].load()
    else:
        attribute, _, argument = argument.partition(":")
        factory = _import(kind, name, attribute)
    arguments = [argument] if argument else []
    try:
        signature = inspect.signature(factory)
        signature.bind(*arguments, **options)
    except TypeError as error:
        raise ConfigError(f"{kind} '{spec}': {error}") from None
    typed = {key: _convert(key, value, signature) for key, value in options.items()}
    return factory(*arguments, **typed)


def _import(kind: Kind, module: str, attribute: str) -> Any:
    folder = ", a model's folder" * (kind == "classifier")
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
