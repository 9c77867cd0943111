"""What a fleet adds to a card's payload."""

from dataclasses import asdict
from typing import Any

import orjson

from edgesent import modelfile
from edgesent.config import AgentConfig
from edgesent.updates.manifest import explain
from edgesent.updates.selection import ENTRY_SUFFIX
from edgesent_flash import install
from edgesent_flash.fleet.folder import CONSOLE_PASSWORD, DEVICES, HUB, Fleet
from edgesent_flash.fleet.history import History
from edgesent_flash.fleet.hub import broker_files, local_url, rules_for
from edgesent_flash.fleet.members import admit
from edgesent_flash.payload import Files, names_on_the_pi
from edgesent_flash.settings_file import to_toml
from edgesent_flash.units import HOME, STATE, unit

_CONSOLE_CONFIG = f"{install.SETTINGS}/console.toml"


def device_settings(fleet: Fleet, name: str, is_hub: bool) -> tuple[dict[str, Any], list[str]]:
    """Admits the device. Returns its settings, and what the operator should know."""
    notes = []
    if name in fleet.names(DEVICES) and fleet.uses_certificates and not is_hub:
        notes.append(f"{name} keeps its certificate; if its old card is lost, revoke it first.")
    if fleet.find(f"{HUB}/name") == name.encode() and not is_hub:
        notes.append(f"{name} was the hub. Without --hub, this card has no broker.")
    settings = admit(fleet, DEVICES, name)
    return settings | ({"broker": local_url(fleet)} if is_hub else {}), notes


def fleet_files(fleet: Fleet, config: AgentConfig, is_hub: bool) -> tuple[Files, list[str]]:
    """The files to add to the payload, and what the operator should know."""
    assert config.name
    history, models = History(fleet), config.model
    entries = {
        on_pi + ENTRY_SUFFIX: history.date(modelfile.read(model))
        for model, on_pi in zip(models, names_on_the_pi(models), strict=True)
        if not modelfile.is_shipped(model)
    }
    files = {path: orjson.dumps(asdict(entry)) for path, entry in entries.items()}
    notes = explain(history.entries(config.name), entries.values())
    acl, rules = f"{DEVICES}/{config.name}.acl", rules_for(config)
    if fleet.local_name and fleet.find(acl) != rules:
        fleet.write(acl, rules)
        if not is_hub:
            notes.append("These settings change the hub's access rules, so flash the hub again.")
    if is_hub:
        files |= _hub_files(fleet, config.name)
        notes.append(
            f"The console will be at https://{_hub_host(fleet)}/, and its password is in "
            f"{fleet.folder / CONSOLE_PASSWORD}. The hub needs the internet once, for Mosquitto."
        )
    return files, notes


def _hub_files(fleet: Fleet, name: str) -> Files:
    broker = broker_files(fleet)
    assert fleet.local_name
    fleet.write(f"{HUB}/name", name.encode())
    console = {each: fleet.read(f"{HUB}/console-{each}") for each in ("server.pem", "client.pem")}
    console["password"] = fleet.read(CONSOLE_PASSWORD)
    hub_paths = {
        each: f"{install.SECRETS if b'PRIVATE KEY' in contents else install.SETTINGS}/hub-{each}"
        for each, contents in broker.items()
    }
    console_paths = {each: f"{install.SECRETS}/console-{each}" for each in console}
    return {
        **{path: broker[each] for each, path in hub_paths.items()},
        **{path: console[each] for each, path in console_paths.items()},
        install.LOCAL_NAME: fleet.local_name.removesuffix(".local").encode(),
        install.HUB_SERVICE: _hub_unit(hub_paths),
        install.CONSOLE_SERVICE: _console_unit(console_paths, _hub_host(fleet)),
        _CONSOLE_CONFIG: to_toml({"broker": local_url(fleet), "name": name, "ca_file": "ca.pem"}),
    }


def _hub_host(fleet: Fleet) -> str:
    return str(fleet.broker()).removeprefix("mqtts://").rpartition(":")[0]


def _hub_unit(files: dict[str, str]) -> bytes:
    text = unit(
        "edgesent hub: Mosquitto for the fleet",
        f"hub %d --state-dir {STATE}-hub",
        files,
        Type="exec",
        StateDirectory="edgesent-hub",
        KillMode="mixed",  # `edgesent hub` stops Mosquitto itself
        SuccessExitStatus="143",
        WatchdogSec=None,
        ExecReload=None,
    )
    return text.replace(b"[Unit]", f"[Unit]\nConditionPathExists=/{install.MOSQUITTO}".encode())


def _console_unit(files: dict[str, str], host: str) -> bytes:
    """`fleet init` has checked that `host` is a plain name or address."""
    return unit(
        "edgesent console",
        f"console --config {HOME}/{_CONSOLE_CONFIG} --cert-file %d/client.pem "
        f"--db {STATE}-console/comments.db --console-password-file %d/password "
        "--host 0.0.0.0 --port 80 --https-port 443 --https-cert %d/server.pem "
        f"--url http://{host} --listen feedback/#",
        files,
        StateDirectory="edgesent-console",
        AmbientCapabilities="CAP_NET_BIND_SERVICE",
        CapabilityBoundingSet="CAP_NET_BIND_SERVICE",
        WatchdogSec=None,
        ExecReload=None,
    )
