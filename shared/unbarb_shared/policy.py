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


def community_key(name: str | None) -> str | None:
    """One spelling for a community's name: "r/Gaming" is "gaming"."""
    return name.strip().lower().removeprefix("r/") if name else None


class Choices(BaseModel):
    """The keys that a policy sets for all posts, or for those of one community."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    mode: Mode = "substitute"
    mask: Literal["whole", "partial"] = "whole"
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    withhold: list[str] = ["threat", "identity_hate", "sexual"]
    pass_unsupported: bool = False
    allow: list[str] = []
    block: list[Annotated[str, Field(pattern=r"\S")]] = []
    swearing: Literal["rewrite", "allow"] = "rewrite"
    rules: list[str] = []


class Policy(Choices):
    """One policy file. `docs/policy.md` explains each field."""

    version: Literal[1] = 1
    community: dict[str, Choices] = {}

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

    def by_community(self) -> dict[str | None, Self]:
        """The policy in force for each `community_key`. Under None is that of all other posts."""
        policies: dict[str | None, Self] = {None: self}
        for name, choices in self.community.items():
            if (key := community_key(name)) in policies:
                raise self.fault(name, "each community needs a name of its own")
            own = choices.model_dump(exclude_unset=True)
            allowed = {word.lower() for word in choices.allow}
            own["block"] = [w for w in self.block if w.lower() not in allowed] + choices.block
            own["thresholds"] = self.thresholds | choices.thresholds
            policies[key] = self.model_copy(update=own | {"community": {}})
        return policies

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

    policy: Path | None = option(None, "FILE", "Thresholds, word lists and rules, in TOML.")
    mode: Mode | None = option(None, "MODE", "substitute (the default), mask or remove.")

    def load_policy(self) -> Policy:
        """The policy file's, or the default, in the chosen mode."""
        policy = Policy.load(self.policy) if self.policy else Policy()
        for choices in (policy, *policy.community.values()) if self.mode else ():
            choices.mode = self.mode or choices.mode
        return policy
