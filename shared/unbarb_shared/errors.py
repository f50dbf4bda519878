"""Failures that a user can act on. The command line prints each as one line."""

import importlib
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


class TransportError(UnbarbError):
    """Kafka cannot be reached, or refused a record."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        raise ConfigError(
            f"{missing.name} is not installed: install unbarb with its '{extra}' extra, "
            f"as in pip install '.[{extra}]'"
        ) from None


def describe(error: "ValidationError") -> str:
    """The first thing that pydantic found wrong, without the value, which may be a post."""
    first = error.errors(include_input=False)[0]
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        problem = "unknown name"
    place = ".".join(map(str, first["loc"]))
    return f"{place}: {problem}" if place else problem
