"""How a component declares its options.

Each option is one field of an `Options` class that lies beside the code that reads it. The command
line, the `UNBARB_*` variables and the TOML file all follow from that field. `unbarb --help` imports
these classes, so their modules import nothing heavy.
"""

from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Options(BaseModel):
    """A group of options. A command inherits from the groups of the components that it runs."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    panel: ClassVar[str] = "Options"
    """The heading in `--help` for the fields that this class declares."""
    without_flag: ClassVar[frozenset[str]] = frozenset()
    """The fields that a command takes only from variables and the file."""


class Flag(NamedTuple):
    """An option's form on the command line. `names` is empty for the usual `--field-name`."""

    metavar: str | None
    help: str
    names: str


def option(default: Any, metavar: str | None, help: str, names: str = "", **checks: Any) -> Any:
    """A field that also has a flag. `checks` are pydantic's, such as `gt=0`."""
    field = Field(default, **checks)
    field.metadata.append(Flag(metavar, help, names))
    return field


def switch(help: str, names: str = "") -> Any:
    """A field that is off unless its flag is given."""
    return option(False, None, help, names)


def _split_at_commas(value: Any) -> list[str]:
    items = value if isinstance(value, list | tuple) else [value]
    return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


def _as_names(value: Any) -> Any:
    """A column's name may hold a comma, so none is split."""
    return [] if value is None else [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_as_names)]
Words = Annotated[list[str], BeforeValidator(_split_at_commas)]
Pairs = dict[str, Any]


class SeedOptions(Options):
    """One seed serves sampling, training and evaluation."""

    seed: int = option(0, "N", "For the sample, and any other chance.", ge=0, lt=2**32)
