"""The operator's choices about what is flagged, withheld and edited, apart from any model."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from unbarb_shared.errors import ConfigError, describe
from unbarb_shared.labels import LABELS, SELF_HARM
from unbarb_shared.options import Options, option
from unbarb_shared.toml_file import TomlFile

Mode = Literal["substitute", "mask", "remove"]


class Policy(BaseModel):
    """One policy file. `docs/policy.md` explains each field."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: Literal[1] = 1
    mode: Mode = "substitute"
    mask: Literal["whole", "partial"] = "whole"
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    withhold: list[str] = ["threat", "identity_hate", "sexual"]
    pass_unsupported: bool = False
    allow: list[str] = []
    rules: list[str] = []

    _file: TomlFile | None = PrivateAttr(default=None)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a policy file."""
        file = TomlFile(Path(path))
        try:
            policy = cls.model_validate(file.values)
        except ValidationError as error:
            key = [part for part in error.errors()[0]["loc"] if isinstance(part, str)][-1]
            raise ConfigError(f"{file.place_of(key)}: {describe(error)}") from None
        policy._file = file
        return policy

    def fault(self, entry: str, problem: str) -> ConfigError:
        """An error that points at one entry of this policy."""
        place = self._file.place_of(entry) if self._file else "policy"
        return ConfigError(f"{place}: '{entry}': {problem}")

    def check_labels(self, model_labels: Collection[str]) -> None:
        """Refuse a misspelled label, which would otherwise do nothing."""
        known = dict.fromkeys([*LABELS, *model_labels])
        for label in (*self.thresholds, *self.withhold):
            if label not in known:
                raise self.fault(label, f"no such label; the labels are {', '.join(known)}")
        if SELF_HARM in self.withhold:
            raise self.fault(SELF_HARM, "such posts are raised for review, and never withheld")


class PolicyOptions(Options):
    """Which policy applies."""

    panel = "Policy"

    policy: Path | None = option(None, "FILE", "Thresholds, allowed words and rules, in TOML.")
    mode: Mode | None = option(None, "MODE", "substitute (the default), mask or remove.")

    def load_policy(self) -> Policy:
        """The policy file's, or the default, in the chosen mode."""
        policy = Policy.load(self.policy) if self.policy else Policy()
        policy.mode = self.mode or policy.mode
        return policy
