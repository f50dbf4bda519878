"""The `moderated` topic as a sink."""

from unbarb.sinks.options import SinkOptions
from unbarb_shared.transports.kafka.cluster import connect
from unbarb_shared.transports.kafka.outbox import KafkaOutbox


class TopicSink(KafkaOutbox):
    """`address` stands in for the `kafka` option."""

    takes_text = True  # it drops the fields as it encodes, so that messages lack their keys too

    def __init__(self, address: str = "", *, options: SinkOptions) -> None:
        where = options.model_copy(update={"kafka": address or options.kafka})
        cluster = connect(where, create_topics=True)
        super().__init__(cluster, "moderated", with_text=options.sink_text)
