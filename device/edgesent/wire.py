"""The wire contract: topics, requests and replies. docs/mqtt.md describes it for users."""

import json
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn

import orjson

from edgesent.errors import EdgesentError, RequestError
from edgesent.limits import MAX_JSON_DEPTH, MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS

if TYPE_CHECKING:
    from edgesent.classifier import Prediction

ONLINE, OFFLINE = b"online", b"offline"

_DECIMALS = 6
_LONGEST_NAME = 100
# Brokers drop a client that publishes to a topic past their own limits.
_LONGEST_TOPIC, _DEEPEST_TOPIC = 512, 32
_JSON_START = re.compile(r'\s*\{\s*["}]')


@dataclass(frozen=True)
class Topics:
    name: str
    request: str
    reply: str
    status: str
    health: str

    @classmethod
    def of(cls, name: str | None) -> "Topics":
        """The topics of the agent with this name, by default the machine's."""
        if name is None:
            name = socket.gethostname()
        if "/" in name or len(name) > _LONGEST_NAME or not is_plain_topic(name):
            raise EdgesentError(
                f"the name {name[:_LONGEST_NAME]!r} cannot be part of a topic: "
                f"use 1 to {_LONGEST_NAME} printable characters, without /, + or #"
            )
        leaves = ("request", "reply", "status", "health")
        return cls(name, *(f"edgesent/{name}/{leaf}" for leaf in leaves))


def is_plain_topic(topic: str) -> bool:
    return (
        0 < len(topic) <= _LONGEST_TOPIC
        and topic.isprintable()
        and topic.count("/") < _DEEPEST_TOPIC
        and "+" not in topic
        and "#" not in topic
    )


@dataclass(slots=True)
class Request:
    """As much of a request as could be read. With an `error`, it has no texts."""

    id: object = None
    reply_to: object = None
    texts: list[Any] = field(default_factory=list)
    is_batch: bool = False
    error: RequestError | None = None


def parse_request(payload: bytes) -> Request:
    request = Request()
    try:
        text = _decode(payload)
        if not _JSON_START.match(text):
            request.texts = [text]
            return request
        fields = _parse_object(text)
        request.id, request.reply_to = fields.get("id"), fields.get("reply_to")
        request.texts, request.is_batch = _texts(fields), "texts" in fields
    except RequestError as error:
        request.error = error.with_traceback(None)
    return request


def encode_reply(
    request: Request, results: Sequence["Prediction | RequestError"], model_id: str
) -> bytes:
    if request.is_batch:
        bodies = [result_body(result) for result in results]
        return orjson.dumps({"id": request.id, "results": bodies, "model": model_id})
    if isinstance(results[0], RequestError):
        return encode_error(request, results[0])
    return orjson.dumps({"id": request.id, **result_body(results[0]), "model": model_id})


def encode_error(request: Request, error: RequestError) -> bytes:
    return orjson.dumps({"id": request.id, **result_body(error)})


def result_body(result: "Prediction | RequestError") -> dict[str, Any]:
    if isinstance(result, RequestError):
        return {"error": {"code": result.code, "message": result.message}}
    scores = {label: round(score, _DECIMALS) for label, score in result.scores.items()}
    return {
        "label": result.label,
        "confidence": scores[result.label],
        "scores": scores,
        "uncertain": result.uncertain,
    }


def check_size(payload: bytes) -> None:
    if len(payload) > MAX_REQUEST_BYTES:
        raise RequestError(
            "too_large", f"request has {len(payload):,} bytes; the limit is {MAX_REQUEST_BYTES:,}"
        )


def _decode(payload: bytes) -> str:
    check_size(payload)
    try:
        return payload.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise RequestError("bad_request", f"request is not UTF-8 (byte {error.start})") from None


def _refuse_constant(name: str) -> NoReturn:
    raise RequestError("bad_request", f"request is not valid JSON: {name} is not a number")


# Numbers stay as they were written, so that an id of any size or precision comes back unchanged.
_DECODER = json.JSONDecoder(
    parse_int=orjson.Fragment, parse_float=orjson.Fragment, parse_constant=_refuse_constant
)


def _parse_object(text: str) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = _DECODER.decode(text.lstrip())
        if text.count("{") + text.count("[") > MAX_JSON_DEPTH and _is_too_deep(fields):
            raise RecursionError
        orjson.dumps(fields.get("id"))
    except RecursionError:
        raise RequestError("too_large", f"JSON is nested over {MAX_JSON_DEPTH} deep") from None
    except json.JSONDecodeError as error:
        raise RequestError("bad_request", f"request is not valid JSON: {error}") from None
    except orjson.JSONEncodeError:
        raise RequestError("bad_request", "id is not valid Unicode") from None
    return fields


def _is_too_deep(fields: dict[str, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(MAX_JSON_DEPTH):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        level = [child for child in children if isinstance(child, dict | list)]
    return bool(level)


def _texts(fields: dict[str, Any]) -> list[Any]:
    if ("text" in fields) == ("texts" in fields):
        raise RequestError("bad_request", 'a JSON request has either "text" or "texts"')
    if "text" in fields:
        return [fields["text"]]
    texts = fields["texts"]
    if not isinstance(texts, list):
        raise RequestError("bad_request", '"texts" must be a list')
    if len(texts) > MAX_REQUEST_TEXTS:
        raise RequestError(
            "too_large", f"request has {len(texts):,} texts; the limit is {MAX_REQUEST_TEXTS:,}"
        )
    return texts
