"""Take each option from the command line, else an `UNBARB_*` variable, else a TOML file."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar, cast, get_origin

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, InitSettingsSource, SettingsError

from unbarb_shared.errors import ConfigError, describe
from unbarb_shared.options import Options
from unbarb_shared.toml_file import TomlFile

Group = TypeVar("Group", bound=Options)


class _Variables(EnvSettingsSource):
    def decode_complex_value(self, field_name: str, field: Any, value: Any) -> Any:
        """A list is written `a,b` and not as JSON, and its own field splits it."""
        if field and get_origin(field.annotation) is list:
            return value
        return super().decode_complex_value(field_name, field, value)


def read_config(path: Path | None, known_names: Collection[str]) -> dict[str, Any]:
    """The file's options. A name that no command knows is a mistake."""
    name = path or os.environ.get("UNBARB_CONFIG")
    values = TomlFile(Path(name)).values if name else {}
    if unknown := [key for key in values if key not in known_names]:
        raise ConfigError(f"option {unknown[0]}: unknown name")
    return values


def load_options(group: type[Group], given: dict[str, Any], from_file: dict[str, Any]) -> Group:
    """Only this group's options are read, so a bad value of another cannot stop the command."""

    class Layered(group, BaseSettings, extra="ignore"):  # type: ignore[valid-type, misc]
        @classmethod
        def settings_customise_sources(cls, settings_cls: Any, *_: Any, **__: Any) -> Any:
            variables = _Variables(
                settings_cls, env_prefix="UNBARB_", env_nested_delimiter="__", env_ignore_empty=True
            )
            return (
                InitSettingsSource(settings_cls, given),
                variables,
                InitSettingsSource(settings_cls, from_file),
            )

    try:
        return cast(Group, Layered())
    except ValidationError as error:
        raise ConfigError(f"option {describe(error)}") from None
    except SettingsError as error:
        raise ConfigError(str(error)) from None
