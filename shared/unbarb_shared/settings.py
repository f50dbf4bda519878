"""Options, taken from the command line, else `UNBARB_*` variables, else a TOML file."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    NoDecode,
    SettingsConfigDict,
    SettingsError,
)

from unbarb_shared.errors import ConfigError, describe
from unbarb_shared.policy import Mode, Policy
from unbarb_shared.toml_file import TomlFile

InputFormat = Literal["jsonl", "json", "csv", "tsv", "parquet", "text"]
Share = Annotated[float, Field(gt=0, le=1)]


def _split_at_commas(value: str | list[str]) -> list[str]:
    items = [value] if isinstance(value, str) else value
    return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


Words = Annotated[list[str], NoDecode, BeforeValidator(_split_at_commas)]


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
    budget: PositiveInt | None = None
    pace: PositiveFloat | None = None

    community: Words = []
    keyword: Words = []
    since: datetime | None = None
    until: datetime | None = None
    sample: Share = 1.0
    seed: int = Field(default=0, ge=0, lt=2**32)

    resume: bool | None = None
    state: Path | None = None
    record: Path | None = None

    output: Path | None = None
    json_output: bool = False
    pretty: bool = False
    scores_only: bool = False
    quiet: bool = False
    batch_size: PositiveInt = 2048
    batch_wait: NonNegativeFloat = 0.005
    max_dead_share: Share = 0.5

    explain: bool = False
    label: Words = []
    weight_column: str | None = None
    identity_column: Words = []
    perspective: Words = []
    bootstrap: NonNegativeInt = 200
    html: Path | None = None
    precision: Share | None = None
    recall: Share | None = None

    validation: Annotated[float, Field(gt=0, lt=1)] = 0.1
    overwrite: bool = False
    features: Literal["tfidf", "counts"] = "tfidf"
    keep_case: bool = False
    drop_stop_words: bool = False
    expand_contractions: bool = False
    stem: bool = False
    lemmas: str | None = None
    chains: bool = False
    encoder: str | None = None
    vectors: Path | None = None
    epochs: PositiveInt | None = None
    rate: PositiveFloat | None = None
    window: int = Field(default=128, ge=16)
    device: str | None = None
    member: Words = []
    combine: Literal["mean", "vote"] = "mean"

    kafka: str | None = None
    kafka_options: dict[str, Any] = Field(default={}, repr=False)
    topic_prefix: str = "posts"
    connect_timeout: PositiveFloat = 30.0
    partitions: PositiveInt = 12
    metrics: str | None = Field(
        default=None, pattern=r"^(.*:)?\d{1,5}$", coerce_numbers_to_str=True
    )
    sink_text: bool = False

    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    api_keys: Words = Field(default=[], repr=False)
    no_auth: bool = False
    public_url: str | None = None
    suggestions: Path | None = None

    def load_policy(self) -> Policy:
        """The policy file's, or the default, in the chosen mode."""
        policy = Policy.load(self.policy) if self.policy else Policy()
        policy.mode = self.mode or policy.mode
        return policy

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
