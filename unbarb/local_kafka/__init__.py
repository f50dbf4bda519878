"""Apache Kafka and the stages on this machine, with no Docker."""
