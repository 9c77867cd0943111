"""The doctor's checks of a fleet, from the operator's computer."""

from collections.abc import Iterator
from pathlib import Path

from edgesent.doctor import Finding
from edgesent.errors import EdgesentError
from edgesent_flash.fleet.folder import Fleet, is_private
from edgesent_flash.fleet.operator import devices_of, watching


def examine_fleet(folder: Path, name: str | None, offline: bool) -> Iterator[Finding]:
    fleet = Fleet(folder)
    if not is_private(folder):
        yield Finding("fleet", "FAIL", f"others may read its keys; run: chmod 700 {fleet.folder}")
    else:
        yield Finding("fleet", "ok", f"{fleet.folder}, with the update key {fleet.key.id}")
    if offline:
        return
    try:
        with watching(fleet) as watch:
            devices = devices_of(fleet, watch)
    except EdgesentError as error:
        yield Finding("broker", "FAIL", str(error))
        return
    yield Finding("broker", "ok", f"{fleet.url} accepts the operator")
    for each in [name] if name else sorted(devices):
        if each not in devices:
            yield Finding("device", "FAIL", f"there is no device named {each}")
        elif (health := devices[each]) is None:
            yield Finding(
                "device", "note", f"{each} has not connected; read result.txt on its card"
            )
        elif health["status"] != "online":
            yield Finding("device", "note", f"{each} is offline")
        elif (update := health["update"] or {}).get("key") != fleet.key.id:
            yield Finding("device", "note", f"{each} is online, without this fleet's update key")
        elif refusal := update.get("refused"):
            yield Finding("device", "note", f"{each} serves {health.get('model')}; {refusal}")
        else:
            yield Finding("device", "ok", f"{each} serves {health.get('model')}")
