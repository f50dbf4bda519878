"""Read Avro messages whose schemas are in a schema registry."""

import logging
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from pydantic_core import to_json

from unbarb_shared.errors import ConfigError, TransportError, extra
from unbarb_shared.transports.kafka.cluster import dotted

with extra("avro"):
    from fastavro.read import LOGICAL_READERS  # first: confluent-kafka's error names no extra

    # isort: split
    from confluent_kafka.schema_registry import SchemaRegistryClient
    from confluent_kafka.schema_registry.avro import AvroDeserializer
    from confluent_kafka.schema_registry.error import SchemaRegistryError

logger = logging.getLogger(__name__)

_SCHEMA_ID = slice(1, 5)
_NUMBERS = ("timeout", "retries", ".ms", ".sec", ".capacity")
_RETRY_SECONDS = 1.0
_LONGEST_DECIMAL = 1000
_read_decimal = LOGICAL_READERS["bytes-decimal"]


def _read_short_decimal(data: bytes, *schemas: Any) -> Any:
    """The time to read one grows with the square of its length."""
    if len(data) > _LONGEST_DECIMAL:
        raise OverflowError
    return _read_decimal(data, *schemas)


LOGICAL_READERS["bytes-decimal"] = _read_short_decimal


def _typed(name: str, value: Any) -> Any:
    """Flags and variables give strings, and the client wants some of its settings as numbers."""
    return int(value) if name.endswith(_NUMBERS) and str(value).isdecimal() else value


class AvroReader:
    """A registry that is down is waited for, since that is no fault of the message."""

    def __init__(self, url: str, settings: Mapping[str, Any]) -> None:
        typed = {name: _typed(name, value) for name, value in dotted(settings).items()}
        try:
            self._registry = SchemaRegistryClient({"url": url, **typed})
        except (ValueError, TypeError):  # its message may quote a password
            raise ConfigError("--schema-registry or a --registry-option is not valid") from None
        self._deserialize = AvroDeserializer(self._registry)

    def as_json(self, message: bytes) -> bytes:
        """The message's value. Raises ValueError."""
        if len(message) < _SCHEMA_ID.stop:
            raise ValueError("not valid Avro")
        self._wait_for_schema(int.from_bytes(message[_SCHEMA_ID]))
        try:
            return to_json(self._deserialize(message), bytes_mode="base64", inf_nan_mode="null")
        except Exception as error:  # a damaged message can raise nearly anything
            raise ValueError(f"not valid Avro ({type(error).__name__})") from None

    def _wait_for_schema(self, id: int) -> None:
        while True:
            try:
                self._registry.get_schema(id)  # the client keeps it
                return
            except SchemaRegistryError as error:
                status = error.http_status_code
                if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                    raise TransportError("the schema registry refused the credentials") from None
                if status in (HTTPStatus.NOT_FOUND, HTTPStatus.BAD_REQUEST):
                    raise ValueError(f"the registry has no schema {id}") from None
                problem = f"error {status}"
            except Exception as error:  # from whichever HTTP library its version uses
                problem = type(error).__name__
            logger.warning("waiting for the schema registry: %s", problem)
            time.sleep(_RETRY_SECONDS)
