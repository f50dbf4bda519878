"""Failures that a user can act on. The command line prints each as one line."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UnbarbError(Exception):
    """The base of every error that unbarb raises on purpose."""


class ConfigError(UnbarbError):
    """An option, a policy or a plugin name is wrong."""


class InputError(UnbarbError):
    """An input cannot be read at all. One bad row is an `error` result instead."""


class ModelError(UnbarbError):
    """The classifier cannot be loaded, or answered wrongly."""


class SinkError(UnbarbError):
    """A sink could not be opened, or could not take results."""


class TransportError(UnbarbError):
    """Kafka cannot be reached, or refused a record."""


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Around imports of optional dependencies: a missing one names the extra that brings it."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise ConfigError(
            f"{missing.name} is not installed: install unbarb with its '{name}' extra, "
            f"as in pip install '.[{name}]'"
        ) from None


def require(module: str, name_of_extra: str) -> ModuleType:
    """Import one optional dependency."""
    with extra(name_of_extra):
        return importlib.import_module(module)


def describe(error: "ValidationError") -> str:
    """The first thing that pydantic found wrong, without the value, which may be a post."""
    first = error.errors(include_input=False)[0]
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        problem = "unknown name"
    elif first["type"].startswith("datetime"):
        problem = "write a date as 2024-01-31, or a time as 2024-01-31T09:00Z"
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {problem}" if place else problem
