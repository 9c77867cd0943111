"""Requests to send: ordinary ones, ones with unseen words, and ones made to break a parser."""

import random
import string

import orjson

from edgesent.limits import MAX_REQUEST_BYTES, MAX_TEXT_CHARACTERS
from edgesent_bench.bundled import bundled_texts

_TEXTS = bundled_texts("en").texts
_ODD_VALUES = (
    *(b"null", b"true", b"-0", b"1e999", b"NaN", b"9" * 5_000, b'""', b'"good"', b'"\\ud83d"'),
    *(b'"\\u0000"', b"[]", b'["good", 1, null, ""]', b"{}", b"[" * 40 + b"]" * 40, b"[" * 5_000),
    *(b'"edgesent/kiosk/reply/a"', b'"edgesent/kiosk/reply/#"', b'"elsewhere"'),
)


def ordinary(number: int) -> bytes:
    return orjson.dumps({"id": number, "text": _TEXTS[number % len(_TEXTS)]})


def with_new_words(number: int, rng: random.Random) -> bytes:
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(2)]
    rare_character = chr(0x10000 + number % 0x100000)
    return orjson.dumps({"id": number, "text": f"a good {' '.join(words)} {rare_character}"})


def malformed(rng: random.Random) -> bytes:
    if rng.random() < 0.002:
        size = rng.choice((MAX_TEXT_CHARACTERS, MAX_REQUEST_BYTES, 5 * MAX_REQUEST_BYTES))
        return rng.choice((b"!", b"a", "\u0316\u0301".encode())) * (size + rng.randint(0, 1))
    match rng.randrange(4):
        case 0:
            return rng.randbytes(rng.randrange(100))
        case 1:
            text = "".join(chr(rng.randrange(rng.choice((128, 0x110000)))) for _ in range(30))
            return text.encode(errors="surrogatepass")
        case 2:
            keys = rng.sample((b"id", b"text", b"texts", b"reply_to", b"other"), rng.randrange(5))
            return b"{%b}" % b",".join(b'"%b":%b' % (key, rng.choice(_ODD_VALUES)) for key in keys)
        case _:
            payload = bytearray(ordinary(rng.randrange(1_000)))
            start = rng.randrange(len(payload))
            payload[start : start + rng.randrange(4)] = rng.randbytes(rng.randrange(3))
            return bytes(payload)
