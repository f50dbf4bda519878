"""Decide on posts straight in the review queue, as a server in another process would."""

from contextlib import closing

from unbarb.review.decisions import Ruling, decide
from unbarb.review.queue import ReviewQueue

THREAT = "I will stab you"


def rule(database, id, decision, **fields):
    with closing(ReviewQueue(str(database))) as queue:
        decide(queue, Ruling(source="app", id=str(id), decision=decision, **fields), "sam")
