"""Show typer a command's `Options` class as flags."""

import functools
import inspect
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from unbarb.cli.closed_pipe import ending_quietly_if_unread
from unbarb_shared.errors import ConfigError
from unbarb_shared.options import Flag, Options, switch

Command = Callable[..., None]


class LogOptions(Options):
    """What every command takes."""

    quiet: bool = switch("Show no progress and no summary.", "--quiet -q")


_CONFIG = Flag("FILE", "A TOML file of options.", "")
_known_names = set(LogOptions.model_fields)
"""The options of every command, since one file can serve them all."""


def with_options(command: Command) -> Command:
    """Replace a command's `options` parameter with a flag for each field of its class."""
    parameters = dict(inspect.signature(command).parameters)
    group: type[Options] = parameters.pop("options").annotation
    _known_names.update(group.model_fields)

    @functools.wraps(command)
    def run(config: Path | None, **values: Any) -> None:
        from unbarb.cli.layers import load_options, read_config

        own = {name: values.pop(name) for name in parameters}
        given = {name: _parsed(name, value) for name, value in values.items() if value is not None}
        from_file = read_config(config, _known_names)
        if load_options(LogOptions, given, from_file).quiet:
            logging.disable(logging.INFO)
        with ending_quietly_if_unread():
            command(**own, options=load_options(group, given, from_file))

    flags = [*_flags(group), *_flags(LogOptions), _parameter("config", Path, _CONFIG, "Options")]
    run.__signature__ = inspect.Signature([*parameters.values(), *flags])  # type: ignore[attr-defined]
    return run


def _flags(group: type[Options]) -> Iterator[inspect.Parameter]:
    for owner in (base for base in group.__mro__ if issubclass(base, Options)):
        for name in inspect.get_annotations(owner):
            field = group.model_fields.get(name)
            if field and name not in group.without_flag:
                for flag in (item for item in field.metadata if isinstance(item, Flag)):
                    yield _parameter(name, _flag_type(field.annotation), flag, owner.panel)


def _flag_type(annotation: Any) -> Any:
    """What typer parses. Whatever it does not know stays a string, for pydantic to check."""
    if get_origin(annotation) in (list, dict):
        return list[str]
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in (bool, int, float, Path) if kind in kinds), str)


def _parameter(name: str, kind: Any, flag: Flag, panel: str) -> inspect.Parameter:
    """A flag that is not given is None, so that a variable or the file can fill it in."""
    names = flag.names.split() or ["--" + name.replace("_", "-")]
    declared = typer.Option(
        *names, help=flag.help, metavar=flag.metavar, rich_help_panel=panel, show_default=False
    )
    annotation = Annotated[kind | None, declared]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parsed(name: str, value: Any) -> Any:
    """`--model-option KEY=VALUE` and its like give a mapping."""
    if not name.endswith("_options"):
        return value
    pairs = [pair.partition("=") for pair in value]
    if not all(equals for _, equals, _ in pairs):
        raise ConfigError(f"write --{name.removesuffix('s').replace('_', '-')} as KEY=VALUE")
    return {key.replace("-", "_"): text for key, _, text in pairs}
