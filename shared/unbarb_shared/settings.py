"""Options, taken from the command line, else `UNBARB_*` variables, else a TOML file."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from unbarb_shared.errors import ConfigError, describe
from unbarb_shared.policy import Mode
from unbarb_shared.toml_file import TomlFile

InputFormat = Literal["jsonl", "json", "csv", "tsv", "parquet", "text"]


class Settings(BaseSettings):
    """Every option of every command. `docs/commands.md` explains each."""

    model_config = SettingsConfigDict(
        env_prefix="UNBARB_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    model: str = "default"
    model_options: dict[str, Any] = {}
    policy: Path | None = None
    mode: Mode | None = None

    source: str | None = None
    source_options: dict[str, Any] = {}
    format: InputFormat | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None

    output: Path | None = None
    json_output: bool = False
    pretty: bool = False
    quiet: bool = False
    batch_size: PositiveInt = 2048
    batch_wait: NonNegativeFloat = 0.02

    @classmethod
    def load(cls, config: Path | None = None, **given: Any) -> Self:
        """Merge the three layers. An option that is None in `given` was not given."""
        path = config or os.environ.get("UNBARB_CONFIG")
        try:
            layers = [TomlFile(Path(path)).values if path else {}, EnvSettingsSource(cls)(), given]
            merged: dict[str, Any] = {}
            for name, value in (item for layer in layers for item in layer.items()):
                if isinstance(value, dict) and isinstance(merged.get(name), dict):
                    merged[name] |= value
                elif value is not None:
                    merged[name] = value
            return cls(**merged)
        except ValidationError as error:
            raise ConfigError(f"option {describe(error)}") from None
        except SettingsError as error:
            raise ConfigError(str(error)) from None
