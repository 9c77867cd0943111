"""The fleet's certificate authority.

Everything that it signs is valid from 1970 and never expires. A Pi's clock may be years behind, and
Mosquitto has no setting to ignore dates. Revocation takes the place of expiry.
"""

import hashlib
import ipaddress
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from edgesent.errors import ConfigError

_START = datetime(1970, 1, 1, tzinfo=UTC)
_END = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)  # RFC 5280's date for "no expiry"
_PEM = serialization.Encoding.PEM
_KEY_USES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment"),
    *("key_agreement", "key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


def create_authority(title: str, hosts: Sequence[str]) -> tuple[bytes, bytes]:
    """Its certificate and its key. A browser that trusts it does so for these hosts alone."""
    key, name = _new_key(), _name(title)
    permitted = [_general_name(host, as_network=True) for host in hosts]
    certificate = (
        _builder(name, name, key, x509.random_serial_number())
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage("key_cert_sign", "crl_sign"), critical=True)
        .add_extension(x509.NameConstraints(permitted, None), critical=True)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(_PEM), _encode(key)


def serial_number(name: str, revoked: Iterable[int]) -> int:
    """It follows from the name, so any copy of the folder can revoke what another has issued."""
    number, taken = _hashed(name), set(revoked)
    while number in taken:
        number = _hashed(f"{name} after {number}")
    return number


def serial_number_of(credential: bytes) -> int:
    return x509.load_pem_x509_certificate(credential).serial_number


class Authority:
    def __init__(self, certificate: bytes, key: bytes) -> None:
        try:
            self._name = x509.load_pem_x509_certificate(certificate).subject
            loaded = serialization.load_pem_private_key(key, None)
        except ValueError:
            raise ConfigError("the fleet's authority is damaged; restore the folder") from None
        assert isinstance(loaded, ec.EllipticCurvePrivateKey)
        self._key = loaded
        self._key_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(loaded.public_key())

    def issue_client(self, user: str, serial: int | None = None) -> bytes:
        """A certificate and its key, in one PEM file. Mosquitto takes `user` as the user name."""
        return self._issue(user, serial, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH]))

    def issue_server(self, hosts: Sequence[str]) -> bytes:
        names = x509.SubjectAlternativeName(map(_general_name, hosts))
        use = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        return self._issue("edgesent hub", None, use, names)

    def revocation_list(self, serials: Iterable[int]) -> bytes:
        builder, ordered = x509.CertificateRevocationListBuilder(), sorted(serials)
        for serial in ordered:
            revoked = x509.RevokedCertificateBuilder(serial, _START).build()
            builder = builder.add_revoked_certificate(revoked)
        return (
            builder.issuer_name(self._name)
            .last_update(_START)
            .next_update(_END)
            .add_extension(self._key_id, critical=False)
            .add_extension(x509.CRLNumber(len(ordered)), critical=False)
            .sign(self._key, hashes.SHA256())
            .public_bytes(_PEM)
        )

    def _issue(self, common_name: str, serial: int | None, *more: x509.ExtensionType) -> bytes:
        key, serial = _new_key(), serial or x509.random_serial_number()
        builder = (
            _builder(_name(common_name), self._name, key, serial)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_key_usage("digital_signature"), critical=True)
        )
        for extension in (self._key_id, *more):  # Python 3.13 requires the key identifiers.
            builder = builder.add_extension(extension, critical=False)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM) + _encode(key)


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, serial: int
) -> x509.CertificateBuilder:
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), serial, _START, _END)
    key_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    return builder.add_extension(key_id, critical=False)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())  # Browsers do not accept Ed25519.


def _encode(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _key_usage(*allowed: str) -> x509.KeyUsage:
    return x509.KeyUsage(**{use: use in allowed for use in _KEY_USES})


def _general_name(host: str, as_network: bool = False) -> x509.GeneralName:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
    return x509.IPAddress(ipaddress.ip_network(address) if as_network else address)


def _hashed(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])
