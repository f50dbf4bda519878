"""The stages, joined to each other, to their inputs and to Kafka."""
