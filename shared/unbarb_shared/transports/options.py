"""The transports' options, apart from the Kafka package because that needs its extra."""

from unbarb_shared.options import Names, Options, Pairs, Words, option


class KafkaOptions(Options):
    """Where the cluster and its topics are."""

    panel = "Kafka"

    kafka: str | None = option(None, "HOST:PORT", "The cluster's address.")
    kafka_options: Pairs = option(
        {}, "KEY=VALUE", "Any librdkafka setting.", "--kafka-option", repr=False
    )
    topic_prefix: str = option("posts", "NAME", "Instead of 'posts', in topics and groups.")
    topic_options: Pairs = option(
        {}, "ROLE=NAME", "Your own topic as raw, scored, moderated or dead.", "--topic"
    )
    connect_timeout: float = option(
        30.0, "SECONDS", "How long to wait for the cluster at the start.", gt=0
    )
    partitions: int = option(12, "N", "For the topics that have to be created.", gt=0)


class RelayOptions(Options):
    """How a stage passes messages from one topic to the next."""

    panel = "Kafka"

    transactions: bool = option(
        True, None, "Write each batch in one. On by default.", "--transactions/--no-transactions"
    )
    header: Words = option([], "NAME", "Carry only this header on; repeatable. All by default.")


class MessageOptions(Options):
    """How to read posts from another program's messages."""

    panel = "Messages on Kafka"

    text_column: Names = option([], "NAME", "The field with the text, such as a.b.c; repeatable.")
    id_column: str | None = option(None, "NAME", "The field with the id, or @key for the key.")
    author_column: str | None = option(None, "NAME", "The field with the author.")
    community_column: str | None = option(None, "NAME", "The field with the community.")
    schema_registry: str | None = option(None, "URL", "Read Avro with its schemas.", repr=False)
    registry_options: Pairs = option(
        {}, "KEY=VALUE", "Any setting of the registry's client.", "--registry-option", repr=False
    )
