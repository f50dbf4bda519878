"""The description of the API, made from the endpoints that are served."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from unbarb import __version__
from unbarb.server.endpoints import Endpoint
from unbarb.server.errors import JSON, Refusal, wrong_key

Schemas = dict[tuple[Any, JsonSchemaMode], dict[str, Any]]

_REFERENCE = "#/components/schemas/{model}"
_SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Goog-Api-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
}
_ANY_REQUEST = {403: "The host name or the web site is not allowed."}
_ANY_BODY = {
    400: "The request is wrong.",
    408: "The body did not arrive in time.",
    413: "The body is too large.",
    429: "The server is busy.",
    500: "The model failed.",
    503: "The server is stopping.",
}


def openapi_document(endpoints: Sequence[Endpoint], *, has_keys: bool) -> dict[str, Any]:
    """OpenAPI 3.1."""
    used: list[tuple[Any, JsonSchemaMode]] = [(Refusal, "serialization")]
    for endpoint in endpoints:
        used += (endpoint.body, "validation"), (endpoint.answer, "serialization")
    schemas, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind, mode in used if isinstance(kind, type)],
        ref_template=_REFERENCE,
    )
    paths: dict[str, Any] = {}
    for endpoint in endpoints:
        operation = _operation(endpoint, schemas) | {"security": _security(endpoint, has_keys)}
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "unbarb", "version": __version__},
        "paths": paths,
        "components": {"schemas": definitions["$defs"], "securitySchemes": _SECURITY_SCHEMES},
    }


def _operation(endpoint: Endpoint, schemas: Schemas) -> dict[str, Any]:
    def content(kind: type | str, mode: JsonSchemaMode = "serialization") -> dict[str, Any]:
        return {kind: {}} if isinstance(kind, str) else {JSON: {"schema": schemas[kind, mode]}}

    refusals = _ANY_REQUEST | (_ANY_BODY if endpoint.body else {}) | dict(endpoint.refusals)
    if endpoint.key == "needed":
        code = wrong_key(endpoint.path).code
        refusals[code] = f"{refusals.get(code, '')} The key is missing or wrong.".lstrip()
    responses = {"200": {"description": "The answer.", "content": content(endpoint.answer)}}
    for code, meaning in sorted(refusals.items()):
        responses[str(code)] = {"description": meaning, "content": content(Refusal)}
    operation: dict[str, Any] = {
        "operationId": "_".join(re.findall(r"\w+", f"{endpoint.path} {endpoint.method.lower()}")),
        "description": inspect.getdoc(endpoint.handler),
        "responses": responses,
    }
    if endpoint.query:
        schema = TypeAdapter(endpoint.query).json_schema(ref_template=_REFERENCE)
        fields = schema["properties"].items()
        operation["parameters"] = [{"name": n, "in": "query", "schema": s} for n, s in fields]
    if endpoint.body:
        body = content(endpoint.body, "validation")
        if endpoint.examples:
            body[JSON]["examples"] = {
                re.sub(r"\W+", "_", summary.lower()): {"summary": summary, "value": value}
                for summary, value in endpoint.examples.items()
            }
        operation["requestBody"] = {"required": True, "content": body}
    return operation


def _security(endpoint: Endpoint, has_keys: bool) -> list[dict[str, list[str]]]:
    if endpoint.key == "none":
        return []
    ways: list[dict[str, list[str]]] = [{name: []} for name in _SECURITY_SCHEMES]
    return ways if has_keys and endpoint.key == "needed" else [*ways, {}]  # {} makes it optional
