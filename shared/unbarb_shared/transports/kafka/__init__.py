"""Kafka, through confluent-kafka. `docs/kafka.md` has the topics and the guarantees."""

from unbarb_shared.errors import require

require("confluent_kafka", "kafka")
