"""Bias by identity, in the measures of Borkan et al. 2019."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from unbarb_classifier.evaluation.ranking import ratio
from unbarb_classifier.evaluation.scored import Scored

_TERMS = {
    "women": "woman women female females girl girls",
    "men": "man men male males boy boys",
    "gay or lesbian": "gay gays lesbian lesbians homosexual homosexuals bisexual queer lgbt lgbtq",
    "transgender": "trans transgender nonbinary",
    "black": "black blacks african africans",
    "white": "white whites",
    "asian": "asian asians chinese japanese korean indian indians pakistani",
    "latino": "latino latinos latina latinx hispanic hispanics mexican mexicans",
    "muslim": "muslim muslims islam islamic",
    "jewish": "jew jews jewish",
    "christian": "christian christians catholic catholics protestant",
    "immigrants": "immigrant immigrants migrant migrants refugee refugees",
    "disability": "disabled disability deaf blind autistic autism paralyzed wheelchair",
}
_GROUP_OF = {term: group for group, terms in _TERMS.items() for term in terms.split()}
_WORD = re.compile(r"[a-z]+")
_FEWEST_POSTS = 10


def groups_named(texts: Sequence[str]) -> list[set[str]]:
    """For data that does not say whom each post is about: the groups that its words name."""
    return [{_GROUP_OF[w] for w in _WORD.findall(text.lower()) if w in _GROUP_OF} for text in texts]


def bias(scored: Scored, groups: Sequence[set[str]], label: str) -> dict[str, dict[str, Any]]:
    """The figures of each group that has enough posts. `groups` has an entry for each post."""
    members = defaultdict(list)
    for row, names in enumerate(groups):
        for name in names:
            members[name].append(row)
    positive = scored.positive[label]
    harmless = scored.data.weights * ~scored.data.positive.any(axis=1)
    false_flags = harmless * scored.flagged
    figures = {}
    for name, rows in sorted(members.items()):
        if len(rows) >= _FEWEST_POSTS:
            inside = np.bincount(rows, minlength=len(groups)).astype(bool)
            figures[name] = {
                "posts": len(rows),
                "subgroup_auc": scored.ranking(label, inside).auc,
                "bpsn_auc": scored.ranking(label, inside != positive).auc,
                "bnsp_auc": scored.ranking(label, inside == positive).auc,
                "false_flag_rate": float(ratio(false_flags[inside].sum(), harmless[inside].sum())),
            }
    return figures
