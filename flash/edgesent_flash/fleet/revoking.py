"""Putting revocations into force on the hub."""

import time
from collections.abc import Sequence
from contextlib import suppress

from edgesent.errors import BrokerError, ConfigError
from edgesent.mqtt.fleet import Watch
from edgesent.mqtt.message import Message
from edgesent.mqtt.topics import REVOKED, TO_REVOKE, Topics
from edgesent_flash.fleet import members
from edgesent_flash.fleet.folder import CALLERS, DEVICES, HUB, REVOCATIONS, Fleet
from edgesent_flash.fleet.hub import CRL
from edgesent_flash.fleet.operator import publish, watching
from edgesent_flash.fleet.revocations import Revocations

_RESTART_SECONDS = 60.0


def revoke(fleet: Fleet, names: Sequence[str]) -> None:
    """With no names, it only brings the folder's list and the hub's together."""
    if (hub := (fleet.find(f"{HUB}/name") or b"").decode()) in names:
        raise ConfigError(
            f"{hub} is the hub, whose keys let anyone pass for the broker; if it is lost, make a "
            "new fleet and flash every card again"
        )
    if not fleet.uses_certificates:
        raise ConfigError(
            f"{fleet.url} does not know devices by this fleet's certificates, so only that broker "
            "can shut one out; if the device shares its login with others, change the password, "
            "and flash the others again"
        )
    if fleet.local_name is None:
        _revoke_known(fleet, names, [])
        fleet.write(CRL, members.revocations(fleet).crl.encode())
        return
    try:
        with watching(fleet, REVOKED) as watch:
            if active := _active(fleet, watch):
                members.add_revocations(fleet, active.names)
            _revoke_known(fleet, names, [agent["name"] for agent in watch.agents()])
            names = ()
            publish(watch, [Message(TO_REVOKE, fleet.read(REVOCATIONS), retain=True)])
    except BrokerError as error:
        _revoke_known(fleet, names, [])
        raise _not_in_force(fleet, str(error)) from None
    if active is None:
        raise ConfigError(
            f"the folder has the new list, but `edgesent hub` is not running {fleet.url}; "
            "write its files again with `edgesent fleet broker`, and restart Mosquitto"
        )
    _await_restart(fleet)


def _revoke_known(fleet: Fleet, names: Sequence[str], on_broker: Sequence[str]) -> None:
    # A revoked name counts, since another copy of the folder may have given it out again.
    revoked = members.revocations(fleet).names.values()
    if unknown := set(names) - {*fleet.names(DEVICES), *fleet.names(CALLERS), *on_broker, *revoked}:
        raise ConfigError(f"{min(unknown)} is not in this fleet; see `edgesent fleet list`")
    members.revoke(fleet, names)


def _await_restart(fleet: Fleet) -> None:
    """Mosquitto reads its revocation list only when it starts."""
    wanted, deadline = members.revocations(fleet), time.monotonic() + _RESTART_SECONDS
    while time.monotonic() < deadline:
        with suppress(BrokerError), watching(fleet, REVOKED) as watch:
            if (active := _active(fleet, watch)) and active.covers(wanted):
                gone = set(wanted.names.values()) - set(fleet.names(DEVICES))
                offline = {each["name"] for each in watch.agents() if each["status"] != "online"}
                lost = map(Topics.of, gone & offline)
                topics = [topic for each in lost for topic in (each.status, each.health)]
                publish(watch, [Message(topic, b"", retain=True) for topic in topics])
                return
        time.sleep(0.2)
    raise _not_in_force(fleet, "the hub did not confirm it")


def _active(fleet: Fleet, watch: Watch) -> Revocations | None:
    return Revocations.verify_or_none(fleet.key, watch.payloads.get(REVOKED))


def _not_in_force(fleet: Fleet, cause: str) -> BrokerError:
    return BrokerError(
        f"the revocation is NOT in force yet: {cause}; the folder has it, so when the hub is back, "
        f"run `edgesent fleet revoke --fleet {fleet.folder}`"
    )
