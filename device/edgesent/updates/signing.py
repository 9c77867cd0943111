"""Signed documents: an Ed25519 signature, then the document's kind, a line feed, and JSON."""

import hashlib
from pathlib import Path
from typing import Self

import orjson
from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey

from edgesent import formats
from edgesent.errors import ConfigError, UpdateError

FORMAT_VERSION = 1
MAX_DOCUMENT_BYTES = 1 << 18

# Both keys are 32 bytes, so only these words keep one from being taken for the other.
_PUBLIC, _PRIVATE = "edgesent-update-key", "edgesent-PRIVATE-signing-key"
_KEY_BYTES = 32


class UpdateKey:
    """The public key, which devices hold."""

    def __init__(self, key: bytes) -> None:
        self._key = VerifyKey(key)
        self.id = hashlib.sha256(key).hexdigest()[:8]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(_read_key(path, _PUBLIC, "update-key.pub"))

    def encode(self) -> bytes:
        return f"{_PUBLIC} {bytes(self._key).hex()}\n".encode()

    def verify(self, kind: str, signed: bytes) -> formats.Document:
        """Nothing is parsed before the signature has been checked."""
        if len(signed) > MAX_DOCUMENT_BYTES:
            raise UpdateError(f"the {kind} is too large: it has over {MAX_DOCUMENT_BYTES:,} bytes")
        try:
            stated, _, document = self._key.verify(signed).partition(b"\n")
        except (BadSignatureError, ValueError):
            raise UpdateError(
                f"the {kind} has a wrong signature: it is from another fleet, or was changed"
            ) from None
        if stated != kind.encode():
            raise UpdateError(f"the message is signed, but it is not a {kind}")
        stored = orjson.loads(document)
        return formats.migrate(stored, f"the {kind} is", FORMAT_VERSION, error=UpdateError)


class Signer:
    """The private key, which stays in the fleet folder."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._key = SigningKey(seed) if seed else SigningKey.generate()
        self.public = UpdateKey(bytes(self._key.verify_key))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(_read_key(path, _PRIVATE, "signing.key"))

    def encode(self) -> bytes:
        return f"{_PRIVATE} {bytes(self._key).hex()}\n".encode()

    def sign(self, kind: str, document: formats.Document) -> bytes:
        body = orjson.dumps({"format": FORMAT_VERSION, **document})
        return bytes(self._key.sign(b"%b\n%b" % (kind.encode(), body)))


def _read_key(path: Path, mark: str, usual_name: str) -> bytes:
    try:
        stated, digits = path.read_text("utf-8-sig").split()
        if stated == mark and len(key := bytes.fromhex(digits)) == _KEY_BYTES:
            return key
    except OSError as error:
        raise ConfigError(f"cannot read the key {path}: {error.strerror}") from None
    except ValueError:
        pass
    raise ConfigError(f"{path} is not the {usual_name} of a fleet folder")
