"""Read labelled posts, through the same readers as `unbarb run`."""

import logging
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from unbarb.labelled.columns import Cells, find_labels, find_weights, flatten
from unbarb.labelled.decisions import is_review_queue, read_decisions
from unbarb.labelled.options import LabelledOptions
from unbarb_classifier.dataset import Dataset
from unbarb_extractor.files import FileSource
from unbarb_extractor.files.columns import simplify
from unbarb_extractor.filters import post_filter
from unbarb_extractor.stage import Extractor, expand
from unbarb_neutralizer.margins import NEAR
from unbarb_shared.errors import ConfigError, InputError
from unbarb_shared.records import Action, Post

logger = logging.getLogger(__name__)

_MOST_UNLABELLED = 20_000


def read_labelled(inputs: Sequence[str], options: LabelledOptions) -> Dataset:
    """A file with ids and no text, such as Kaggle's `test_labels.csv`, labels the other files."""
    names = expand(inputs)
    posts = _usable(_read_posts(names, options))
    cells = Cells(posts)
    columns = find_labels(cells, options.label, options.perspective)
    targets = np.column_stack(list(columns.values())).astype(np.float32)
    weights = find_weights(cells, options.weight_column)
    complete_from = NEAR if any(map(is_review_queue, names)) else 0.0
    whole = Dataset(posts, list(columns), targets, weights, complete_from)
    data = whole.rows(whole.known.any(axis=1) & (whole.weights > 0))
    if not data:
        raise InputError(f"no post has a value for {', '.join(columns)}")
    if len(data) < len(whole):
        logger.info("left out %s posts with no label or no weight", f"{len(whole) - len(data):,}")
    return data


def read_texts(inputs: Sequence[str], options: LabelledOptions) -> list[str]:
    """The first posts of files that need no labels."""
    extractor = Extractor(inputs, options)
    if any(input.live for input in extractor.inputs):
        raise ConfigError("a live source has no end: give a file of its posts")
    posts = list(islice(chain(*extractor.streams({})), _MOST_UNLABELLED))
    return [post.text or "" for post in _usable(posts)]


def _read_posts(names: Sequence[str], options: LabelledOptions) -> list[Post]:
    posts: list[Post] = []
    labels_by_id: dict[str, dict[str, Any]] = {}
    problems = []
    for name in names:
        if is_review_queue(name):
            posts += filter(post_filter(options), read_decisions(name))
            continue
        extractor = Extractor([name], options)
        if extractor.inputs[0].live:
            raise ConfigError(f"{name} has no labels: give a file")
        read = chain(*extractor.streams({}))
        try:
            first = list(islice(read, 1))
        except InputError as problem:
            problems.append(problem)
            for id, labels in _read_labels_alone(name, options, problem).items():
                labels_by_id.setdefault(id, {}).update(labels)
        else:
            posts += [*first, *read]
    if problems and not posts:
        raise InputError(f"{problems[0]}. For a file of ids and labels, give the posts' file too")
    for post in posts:
        post.meta = flatten(post.meta | labels_by_id.get(post.id, {}))
    if problems and not any(post.id in labels_by_id for post in posts):
        raise InputError(f"{problems[0]}. Nor do its ids match those of the other files")
    return posts


def _read_labels_alone(
    name: str, options: LabelledOptions, otherwise: InputError
) -> dict[str, dict[str, Any]]:
    id_name = simplify(options.id_column or "id")
    try:
        with FileSource(name, encoding=options.encoding, text_column=id_name).rows() as rows:
            found = {
                str(row.fields[column]).strip(): row.fields
                for row in rows
                for column in row.fields
                if simplify(column) == id_name
            }
    except InputError:
        raise otherwise from None
    if not found or name == "-":
        raise otherwise
    return found


def _usable(posts: list[Post]) -> list[Post]:
    reasons = [post.why_unscored() for post in posts]
    if errors := [reason[1] for reason in reasons if reason and reason[0] is Action.ERROR]:
        logger.warning("left out %s unreadable rows; the first: %s", f"{len(errors):,}", errors[0])
    if usable := [post for post, reason in zip(posts, reasons, strict=True) if not reason]:
        return usable
    raise InputError("there are no posts to read")
