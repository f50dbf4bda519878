"""How a moderator's decision travels on Kafka.

Written straight to the sink topic, a decision could overtake its post's edit or deletion. So a
notice with no content joins the post's own partition of `scored`. When `neutralize` gets there, the
review queue has had all that came before, and says what stands.
"""

from collections.abc import Callable, Sequence

from unbarb.review.database import Database
from unbarb.review.outcomes import LogReader, log_end
from unbarb_shared.records import Result, ScoredPost
from unbarb_shared.transports.kafka.cluster import Cluster
from unbarb_shared.transports.kafka.envelope import DECIDED
from unbarb_shared.transports.kafka.outbox import KafkaOutbox
from unbarb_shared.worker.failures import Stage


def announcer(cluster: Cluster, database: Database) -> Callable[[], None]:
    """What sends a notice for each new decision. Replicas share their place in the log."""
    scored = KafkaOutbox(cluster, "scored", headers=[(DECIDED, "1")])
    reader = LogReader(database, f"notices {cluster.options.kafka} {cluster.topic('scored')}")

    def send(results: Sequence[Result]) -> None:
        scored.deliver([ScoredPost(source=result.source, id=result.id) for result in results])

    def announce() -> None:
        if reader.position < log_end(database):
            reader.read(send, holding_writers=False)

    return announce


def passing_decisions(neutralize: Stage[ScoredPost, Result]) -> Stage[ScoredPost | Result, Result]:
    """A notice comes to the stage as the result that stands, which needs no verdict."""

    def stage(batch: Sequence[ScoredPost | Result]) -> list[Result]:
        verdicts = iter(neutralize([post for post in batch if isinstance(post, ScoredPost)]))
        return [record if isinstance(record, Result) else next(verdicts) for record in batch]

    return stage
