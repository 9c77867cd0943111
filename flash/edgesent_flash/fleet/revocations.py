"""The list of revoked certificates. It only grows, so no old copy can take a revocation back."""

from dataclasses import asdict, dataclass
from typing import Self

from edgesent.errors import UpdateError
from edgesent.updates.signing import Signer, UpdateKey

_KIND = "revocation list"


@dataclass(frozen=True)
class Revocations:
    names: dict[str, str]
    """By serial number, in hexadecimal."""
    crl: str
    """The same list as Mosquitto reads it. The hub has no key to make one."""

    @classmethod
    def verify(cls, key: UpdateKey, signed: bytes) -> Self:
        stored = key.verify(_KIND, signed)
        return cls(stored["names"], stored["crl"])

    @classmethod
    def verify_or_none(cls, key: UpdateKey, signed: bytes | None) -> Self | None:
        try:
            return cls.verify(key, signed or b"")
        except UpdateError:
            return None

    def sign(self, signer: Signer) -> bytes:
        return signer.sign(_KIND, asdict(self))

    def covers(self, other: "Revocations") -> bool:
        return self.names.keys() >= other.names.keys()
