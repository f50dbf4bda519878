"""The transports' options, apart from the Kafka package because that needs its extra."""

from unbarb_shared.options import Options, Pairs, option


class KafkaOptions(Options):
    """Where the cluster and its topics are."""

    panel = "Kafka"

    kafka: str | None = option(None, "HOST:PORT", "The cluster's address.")
    kafka_options: Pairs = option(
        {}, "KEY=VALUE", "Any librdkafka setting.", "--kafka-option", repr=False
    )
    topic_prefix: str = option("posts", "NAME", "Instead of 'posts'.")
    connect_timeout: float = option(
        30.0, "SECONDS", "How long to wait for the cluster at the start.", gt=0
    )
    partitions: int = option(12, "N", "For the topics that have to be created.", gt=0)
