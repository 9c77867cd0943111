"""The wire contract: requests and replies. docs/mqtt.md describes it for users."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NoReturn

import orjson

from edgesent.errors import RequestError
from edgesent.language_tags import check_language
from edgesent.limits import MAX_JSON_DEPTH, MAX_REQUEST_BYTES, MAX_REQUEST_TEXTS, is_too_deep

if TYPE_CHECKING:
    from edgesent.prediction import Part, Result

REPLY_FIELDS = ("label", "confidence", "scores", "uncertain", "model", "error")

_DECIMALS = 6
_JSON_START = re.compile(r'\s*\{\s*["}]')
_REPLY_TO = re.compile(rb'"reply_to"\s*:\s*"([^"]*)')


@dataclass(slots=True)
class Request:
    """As much of a request as could be read. With an `error`, its texts are not scored."""

    echo: dict[str, object] = field(default_factory=dict)
    """The fields that go back in the reply."""
    reply_to: object = None
    texts: list[Any] = field(default_factory=list)
    is_batch: bool = False
    wants_parts: bool = False
    language: str | None = None
    language_field: str = "language"
    """Where the result has its language, which is elsewhere if `echo` may have one too."""
    error: RequestError | None = None


def parse_request(payload: bytes) -> Request:
    request = Request({"id": None})
    try:
        text = decode_text(payload)
        if not is_json(text):
            request.texts = [text]
            return request
        fields = parse_json(text)
        request.reply_to = fields.get("reply_to")
        request.echo["id"] = verbatim(fields.get("id"))
        request.texts, request.is_batch = _texts(fields), "texts" in fields
        if not isinstance(parts := fields.get("parts"), bool | None):
            raise RequestError("bad_request", '"parts" must be true or false')
        request.wants_parts = bool(parts)
        request.language = check_language(fields.get("language"))
    except RequestError as error:
        request.error = error.with_traceback(None)
    return request


def peek_reply_to(payload: bytes) -> bytes | None:
    """A quick guess, without parsing. It is good enough to tell callers apart."""
    match = _REPLY_TO.search(payload)
    return match[1] if match else None


def encode_reply(
    request: Request,
    results: Sequence["Result"],
    model_id: str,
    parts: Sequence[Sequence["Part"] | None] = (),
) -> bytes:
    if request.error:
        body = result_body(request.error)
    elif request.is_batch:
        bodies = [result_body(*each) for each in zip_longest(results, parts)]
        used = {result.model: 0 for result in results if not isinstance(result, RequestError)}
        body = {"results": bodies, "model": ",".join(used) or model_id}
    else:
        body = result_body(result := results[0], *parts)
        if not isinstance(result, RequestError):
            body[request.language_field] = body.pop("language")
            body["model"] = result.model or model_id
    return orjson.dumps(request.echo | body)


def result_body(result: "Result", parts: Sequence["Part"] | None = None) -> dict[str, Any]:
    if isinstance(result, RequestError):
        return {"error": {"code": result.code, "message": result.message}}
    scores = {label: round(score, _DECIMALS) for label, score in result.scores.items()}
    body: dict[str, Any] = {
        "label": result.label,
        "confidence": scores[result.label],
        "scores": scores,
        "uncertain": result.uncertain,
        "language": result.language,
    }
    if parts is not None:
        body["parts"] = [
            {
                "start": part.start,
                "end": part.end,
                "label": part.label,
                "confidence": round(part.confidence, _DECIMALS),
            }
            for part in parts
        ]
    return body


def check_size(payload: bytes) -> None:
    if len(payload) > MAX_REQUEST_BYTES:
        raise RequestError("too_large", f"request is over the limit of {MAX_REQUEST_BYTES:,} bytes")


def decode_text(payload: bytes) -> str:
    check_size(payload)
    try:
        return payload.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise RequestError("bad_request", f"request is not UTF-8 (byte {error.start})") from None


def is_json(text: str) -> bool:
    return _JSON_START.match(text) is not None


def verbatim(value: object) -> orjson.Fragment:
    """A part of a request, ready to go back in its reply."""
    try:
        return orjson.Fragment(orjson.dumps(value))
    except orjson.JSONEncodeError:
        raise RequestError("bad_request", "a field to send back is not valid Unicode") from None


def _refuse_constant(name: str) -> NoReturn:
    raise RequestError("bad_request", f"request is not valid JSON: {name} is not a number")


# Numbers stay as they were written, so that an id of any size or precision comes back unchanged.
_DECODER = json.JSONDecoder(
    parse_int=orjson.Fragment, parse_float=orjson.Fragment, parse_constant=_refuse_constant
)


def parse_json(text: str) -> Any:
    try:
        fields = _DECODER.decode(text.lstrip())
        if text.count("{") + text.count("[") > MAX_JSON_DEPTH and is_too_deep(fields):
            raise RecursionError
    except RecursionError:
        raise RequestError("too_large", f"JSON is nested over {MAX_JSON_DEPTH} deep") from None
    except json.JSONDecodeError as error:
        raise RequestError("bad_request", f"request is not valid JSON: {error}") from None
    return fields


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
    # An item that is not a string gets its own error later, and need not be kept until then.
    return [text if isinstance(text, str) else None for text in texts]
