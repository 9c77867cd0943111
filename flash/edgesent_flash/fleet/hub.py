"""A hub: Mosquitto's files, and the process that runs it and keeps its revocation list current."""

import logging
import shutil
import signal
import subprocess
import time
from contextlib import closing, suppress
from importlib import resources
from pathlib import Path

from edgesent.config import AgentConfig, CallerConfig
from edgesent.errors import BrokerError, ConfigError, EdgesentError
from edgesent.mqtt.broker import Broker, is_loopback
from edgesent.mqtt.handshake import caller_identity, connect
from edgesent.mqtt.message import Message
from edgesent.mqtt.polling import exchange
from edgesent.mqtt.topics import PUSHES, REVOKED, ROOT, TO_REVOKE, Topics
from edgesent.updates.signing import UpdateKey
from edgesent_flash.fleet.folder import (
    AUTHORITY,
    DEVICES,
    HUB,
    REVOCATIONS,
    UPDATE_KEY,
    Fleet,
    write_private,
)
from edgesent_flash.fleet.revocations import Revocations
from edgesent_flash.install import read_or_empty

log = logging.getLogger(__name__)

CRL = "revoked.pem"

_URL, _CLIENT, _RECEIVED = "url", "client.pem", "revocations-received"


def local_url(fleet: Fleet) -> str:
    """How programs on the hub reach its broker, whether or not the network is up."""
    broker = fleet.broker()
    return fleet.url if is_loopback(broker.host) else f"mqtts://127.0.0.1:{broker.port}"


def broker_files(fleet: Fleet) -> dict[str, bytes]:
    if fleet.local_name is None:
        raise ConfigError(f"this fleet uses {fleet.url}, and has no hub")
    broker, signed = fleet.broker(), fleet.read(REVOCATIONS)
    listener = f"{broker.port} {broker.host}" if is_loopback(broker.host) else broker.port
    delivery = _shipped("mosquitto.conf").partition("\n\n")[2]
    rules = b"".join(path.read_bytes() for path in fleet.files(DEVICES, "acl"))
    return {
        "mosquitto.conf": f"{_shipped('hub.conf').format(listener=listener)}\n{delivery}".encode(),
        "mosquitto.acl": _shipped("hub.acl").encode() + rules,
        CRL: Revocations.verify(fleet.key, signed).crl.encode(),
        _URL: local_url(fleet).encode(),
        **{name: fleet.read(name) for name in (AUTHORITY, UPDATE_KEY, REVOCATIONS)},
        **{name: fleet.read(f"{HUB}/{name}") for name in ("server.pem", _CLIENT)},
    }


def rules_for(config: AgentConfig) -> bytes | None:
    """The access rules that a device needs beyond its own topics."""
    from edgesent.agent.feature import Subscription

    rules = [f"read {Subscription(each).plain_filter}" for each in config.listen]
    rules += [f"write {each}" for each in config.allow_reply]
    if config.pool:
        pool = Topics.of(config.pool)
        rules += [f"read {pool.request}", f"write {pool.reply}/#"]
    lines = "".join(f"topic {rule}\n" for rule in rules)
    return f"\nuser {config.name}\n{lines}".encode() if rules else None


def run_hub(folder: Path, state: Path | None = None) -> None:
    """Runs Mosquitto on the `broker_files` in `folder`, or on a copy of them in `state`."""
    program = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
    if program is None:
        raise EdgesentError("a hub needs Mosquitto: `sudo apt install mosquitto`")
    if not (folder / _URL).is_file():
        raise ConfigError(f"{folder} was not written by `edgesent fleet broker`")
    if state:
        for path in filter(Path.is_file, folder.iterdir()):
            write_private(state / path.name, path.read_bytes())
    hub = _Hub(state or folder)
    while True:
        hub.run_until_a_revocation(program)


class _Hub:
    def __init__(self, folder: Path) -> None:
        self._folder, self._key = folder, UpdateKey.read(folder / UPDATE_KEY)
        url, credentials = (folder / _URL).read_text(), (folder / AUTHORITY, folder / _CLIENT)
        self._broker = Broker.of(
            CallerConfig(url, ca_file=credentials[0], cert_file=credentials[1], protocol="5")
        )
        self._signed = (folder / REVOCATIONS).read_bytes()
        self._active = Revocations.verify(self._key, self._signed)
        received = read_or_empty(folder / _RECEIVED)
        earlier = Revocations.verify_or_none(self._key, received)  # It may be another fleet's.
        if earlier and not self._active.covers(earlier):
            self._signed, self._active = received, earlier

    def run_until_a_revocation(self, program: str) -> None:
        """Only a restart makes Mosquitto read the list, and end the connections that are open."""
        write_private(self._folder / CRL, self._active.crl.encode())
        with subprocess.Popen([program, "-c", "mosquitto.conf"], cwd=self._folder) as mosquitto:
            try:
                while mosquitto.poll() is None:
                    with suppress(BrokerError):
                        return self._follow(mosquitto)
                    time.sleep(0.2)
            finally:
                mosquitto.terminate()
                mosquitto.wait()
        raise EdgesentError(f"Mosquitto ended with status {mosquitto.returncode}")

    def _follow(self, mosquitto: "subprocess.Popen[bytes]") -> None:
        with closing(connect(self._broker, caller_identity())) as connection:
            connection.subscribe(dict.fromkeys((TO_REVOKE, f"{PUSHES}/+", f"{ROOT}+/push"), 0))
            connection.publish(Message(REVOKED, self._signed, retain=True))
            log.info("the hub is up; revoked certificates: %d", len(self._active.names))
            while mosquitto.poll() is None:
                exchange([connection], 1.0)
                for message in connection.take_messages():
                    if message.topic == TO_REVOKE and self._adopt(message.payload):
                        return
                    if not message.retain:  # Save a push now, so that no power cut loses it.
                        mosquitto.send_signal(signal.SIGUSR1)
        raise BrokerError("Mosquitto has ended")

    def _adopt(self, signed: bytes) -> bool:
        offered = Revocations.verify_or_none(self._key, signed)
        if offered is None or not offered.covers(self._active) or self._active.covers(offered):
            return False
        write_private(self._folder / _RECEIVED, signed)
        self._signed, self._active = signed, offered
        return True


def _shipped(name: str) -> str:
    return (resources.files("edgesent") / "deploy" / name).read_text()
