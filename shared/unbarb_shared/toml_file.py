"""Read a TOML file, with errors that name the line."""

import re
import tomllib
from pathlib import Path
from typing import Any

from unbarb_shared.errors import ConfigError


class TomlFile:
    """A parsed file that can say on which line something stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.text = path.read_text(encoding="utf-8-sig")
            self.values: dict[str, Any] = tomllib.loads(self.text)
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise ConfigError(f"{path}: a TOML file must be saved as UTF-8") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise ConfigError(f"{path}: not valid TOML: {error}") from None

    def place_of(self, needle: str) -> str:
        """The file, and the first line outside comments that holds `needle`."""
        pattern = re.compile(rf"[^#]*?(?<!\w){re.escape(needle)}(?!\w)")
        for number, line in enumerate(self.text.split("\n"), 1):
            if pattern.match(line):
                return f"{self.path}, line {number}"
        return str(self.path)
