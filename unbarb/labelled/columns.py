"""Find the columns that hold labels, weights and identities, and read their cells."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from unbarb_classifier.evaluation.ranking import Floats
from unbarb_extractor.files.columns import listed, simplify
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.labels import LABELS, standard_label
from unbarb_shared.records import Post

logger = logging.getLogger(__name__)

_WORDS = {
    **dict.fromkeys(["true", "yes", "y", "t"], 1.0),
    **dict.fromkeys(["false", "no", "n", "f"], 0.0),
    **dict.fromkeys(["", "none", "null", "na", "n/a", "#n/a", "-"], math.nan),
}
_UNLABELLED = -1  # Kaggle's mark for a row that was not scored
_PERSPECTIVE = "Perspective "


def flatten(fields: dict[str, Any]) -> dict[str, Any]:
    """Give a column to each score of a saved Perspective answer."""
    for holder in (fields, *(value for value in fields.values() if isinstance(value, dict))):
        with suppress(LookupError, TypeError, AttributeError):
            scores = holder["attributeScores"].items()
            return fields | {
                _PERSPECTIVE + name: score["summaryScore"]["value"]
                for name, score in scores
                if "summaryScore" in score
            }
    return fields


class Cells:
    """The posts' other columns, under any spelling of their names."""

    def __init__(self, posts: Sequence[Post]) -> None:
        self._posts = posts
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in dict.fromkeys(name for post in posts for name in post.meta):
            self._spellings[simplify(name)].append(name)
        self.names = [spellings[0] for spellings in self._spellings.values()]

    def __len__(self) -> int:
        return len(self._posts)

    def __contains__(self, name: str) -> bool:
        return simplify(name) in self._spellings

    def texts(self, name: str) -> list[str]:
        """A column's cells in lower case, with "" for a missing one."""
        if name not in self:
            raise InputError(f"no column is named '{name}'; {listed(self.names)}")
        spellings = self._spellings[simplify(name)]
        cells = (next((p.meta[s] for s in spellings if s in p.meta), None) for p in self._posts)
        return ["" if cell is None else str(cell).strip().lower() for cell in cells]

    def numbers(self, name: str, highest: float = 1.0) -> Floats:
        """A column of numbers from 0 to `highest`, with NaN for a missing one."""
        cells = self.texts(name)
        numbers = {cell: _number(cell, highest) for cell in set(cells)}
        for post, cell in zip(self._posts, cells, strict=True):
            if numbers[cell] is None:
                wanted = "a weight" if highest > 1 else "0 or 1, yes or no, or a share"
                hint = "" if highest > 1 else f"; for a column of classes, --label '{name}:CLASS'"
                raise InputError(f"post {post.id}: {name} is {cell[:30]!r}, not {wanted}{hint}")
        return np.array([numbers[cell] for cell in cells], np.float64)

    def is_yes_or_no(self, name: str) -> bool:
        """Whether a column holds both, and nothing else."""
        numbers = (_number(cell, 1.0) for cell in set(self.texts(name)))
        return {number for number in numbers if number == number} == {0, 1}


def _number(cell: str, highest: float) -> float | None:
    try:
        number = _WORDS[cell] if cell in _WORDS else float(cell.replace(",", "."))
    except ValueError:
        return None
    if number == _UNLABELLED or math.isnan(number):
        return math.nan
    return number if 0 <= number <= highest else None


def find_labels(cells: Cells, chosen: Sequence[str], cutoffs: Sequence[str]) -> dict[str, Floats]:
    """Each label's targets: chosen columns, else the standard ones, else any yes-or-no ones."""
    columns: dict[str, Floats] = {}
    for spec in chosen or _usual_labels(cells, bool(cutoffs)):
        column, classes, label = _parse(spec, cells)
        if label in columns:
            raise InputError(f"two columns could be {label}: name each with --label COLUMN=LABEL")
        columns[label] = _is_among(cells, column, classes) if classes else cells.numbers(column)
    logger.info("labels: %s", ", ".join(map(repr, columns)))
    return _cut_off(columns, cutoffs) if cutoffs else columns


def _parse(spec: str, cells: Cells) -> tuple[str, str, str]:
    """Read COLUMN[:CLASSES][=LABEL]. A column's own name may hold a colon."""
    column, _, label = spec.partition("=")
    classes = ""
    if column not in cells.names:
        column, _, classes = column.partition(":")
    name = (classes or column).strip().removeprefix(_PERSPECTIVE)
    return column, classes, label.strip() or standard_label(name) or "_".join(name.lower().split())


def _usual_labels(cells: Cells, by_perspective: bool) -> list[str]:
    if "schema_version" in cells and "flagged" in cells:
        raise InputError("these are unbarb's own scores: name the true labels with --label")
    saved = [name for name in cells.names if name.startswith(_PERSPECTIVE)]
    names = saved if by_perspective and saved else [n for n in cells.names if n not in saved]
    meant = {name: standard_label(name.removeprefix(_PERSPECTIVE)) for name in names}
    exact = {label for name, label in meant.items() if label and simplify(name) == simplify(label)}
    standard = [
        name
        for label in LABELS
        for name in names
        if meant[name] == label and (label not in exact or simplify(name) == simplify(label))
    ]
    own = [name for name in names if name not in standard and cells.is_yes_or_no(name)]
    if standard and own:
        logger.info("not taken as labels, unless named with --label: %s", ", ".join(map(repr, own)))
    if saved and not (standard or own):
        raise ConfigError("say from which Perspective score you acted, as in --perspective 0.7")
    if not (standard or own):
        raise InputError(f"no column of labels found: name one with --label; {listed(names)}")
    return standard or own


def _is_among(cells: Cells, column: str, classes: str) -> Floats:
    texts = [text.removesuffix(".0") for text in cells.texts(column)]
    wanted = {name.strip().lower() for name in classes.split("+")}
    if missing := wanted.difference(texts):
        seen = ", ".join(map(repr, sorted(set(texts))[:20]))
        raise InputError(f"no post's {column} is '{missing.pop()}'; it holds {seen}")
    return np.array([text in wanted if text else np.nan for text in texts], np.float64)


def _cut_off(columns: dict[str, Floats], specs: Sequence[str]) -> dict[str, Floats]:
    """The verdicts that a Perspective user drew. A label with no cutoff was not acted on."""
    cutoffs: dict[str, float] = {}
    for spec in sorted(specs, key=lambda spec: "=" in spec):
        name, _, score = spec.rpartition("=")
        labels = [standard_label(name) or name] if name else list(columns)
        if not (cutoff := _number(score, 1.0)) or math.isnan(cutoff) or labels[0] not in columns:
            raise ConfigError(
                f"--perspective {spec}: give a score from 0 to 1, for all labels or for one of "
                f"{', '.join(columns)}"
            )
        cutoffs |= dict.fromkeys(labels, cutoff)
    return {n: np.where(np.isnan(columns[n]), np.nan, columns[n] >= c) for n, c in cutoffs.items()}


def find_weights(cells: Cells, chosen: str | None) -> Floats:
    """Each post's weight; 1 where there is none."""
    name = chosen or next((name for name in ("weight", "sample_weight") if name in cells), "none")
    if name == "none":
        return np.ones(len(cells))
    logger.info("posts are weighted by the column '%s'", name)
    return np.nan_to_num(cells.numbers(name, highest=1e12), nan=1.0)


def find_identities(cells: Cells, chosen: Sequence[str]) -> list[set[str]] | None:
    """Whom each post is about: from a column of names, or a yes-or-no column for each group."""
    names = chosen or [name for name in ("identity",) if name in cells]
    groups: list[set[str]] = [set() for _ in range(len(cells))]
    for name in names:
        try:
            named = [name if share >= 0.5 else "" for share in cells.numbers(name)]
        except InputError:
            named = cells.texts(name)
        for own, group in zip(groups, named, strict=True):
            own.update([group] if group and group not in _WORDS else [])
    return groups if names else None
