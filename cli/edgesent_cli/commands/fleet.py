import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields

from edgesent import modelfile
from edgesent.config import CallerConfig, load_config
from edgesent.errors import ConfigError, EdgesentError
from edgesent.updates.manifest import narrowed
from edgesent_cli.console import print_json, print_table
from edgesent_cli.shared import load_classifier
from edgesent_flash.fleet import members, pushing, revoking
from edgesent_flash.fleet.creating import create_fleet
from edgesent_flash.fleet.folder import CALLERS, DEVICES, Fleet, write_private_folder
from edgesent_flash.fleet.hub import CRL, broker_files


def run(arguments: Namespace) -> None:
    if arguments.action == "init":
        _init(arguments)
    else:
        _ACTIONS[arguments.action](arguments, Fleet(arguments.fleet))


def _init(arguments: Namespace) -> None:
    names = "config", *(setting.name for setting in fields(CallerConfig))
    has_own = any(getattr(arguments, name) is not None for name in names)
    own = load_config(vars(arguments), arguments.config) if has_own else None
    fleet = create_fleet(arguments.folder, own, arguments.address)
    flash = f"edgesent flash CARD --fleet {shlex.quote(str(fleet.folder))} --name"
    print(f"{fleet.folder} holds the fleet's keys. Keep it private, and make a backup of it.")
    if own:
        print(f"Its broker is {fleet.url}. Flash each card with: {flash} NAME")
    else:
        print(f"Its hub will be {fleet.url}. Flash that card with: {flash} hub --hub")


def _push(arguments: Namespace, fleet: Fleet) -> None:
    if modelfile.AUTO in arguments.models:
        raise EdgesentError("name the models to push, such as en or mine.tflite, and not auto")
    files = []
    for model in arguments.models:
        load_classifier([model])  # the self-check, before any device has to make it
        file = modelfile.read(model)
        files.append(narrowed(file, [model]) if model in file.metadata.languages else file)
    _report(pushing.push(fleet, files, arguments.name, arguments.timeout), arguments.json)


def _rollback(arguments: Namespace, fleet: Fleet) -> None:
    _report(pushing.roll_back(fleet, arguments.name, arguments.timeout), arguments.json)


def _report(outcomes: Sequence[pushing.Outcome], as_json: bool) -> None:
    if as_json:
        for outcome in outcomes:
            print_json(outcome)
    elif outcomes:
        rows = [(each.name, each.state, each.model or "-", each.note) for each in outcomes]
        print_table([("name", "outcome", "serves", ""), *rows], text_columns=4)
    else:
        print("The fleet has no devices yet. Each gets the change when it first connects.")
    # Agents of other owners may share the broker. They count only if there is nobody else.
    ours = [each for each in outcomes if each.state != pushing.OUTSIDE] or outcomes
    if failed := sum(each.state not in (pushing.DONE, pushing.OFFLINE) for each in ours):
        raise EdgesentError(f"{failed} of {len(ours)} devices did not make the change")


def _issue(arguments: Namespace, fleet: Fleet) -> None:
    kind, command = (DEVICES, "serve") if arguments.device else (CALLERS, "ask TEXT")
    with fleet.transaction():
        files = members.issue(fleet, kind, arguments.name)
        write_private_folder(arguments.out, files, arguments.force)
    print(f"{arguments.out} holds the credential of {arguments.name} for {fleet.url}.")
    config = shlex.quote(str(arguments.out / "edgesent.toml"))
    name = "" if arguments.device else " --name DEVICE"
    print(f"To use it: edgesent {command} --config {config}{name}")


def _revoke(arguments: Namespace, fleet: Fleet) -> None:
    revoking.revoke(fleet, arguments.names)
    if fleet.local_name is None:
        raise ConfigError(
            f"the folder has the revocation, but {fleet.url} is your own: give it "
            f"{fleet.folder / CRL} as its revocation list (crlfile), and restart it"
        )
    print(
        f"The hub now refuses {', '.join(arguments.names) or 'all that this folder has revoked'}."
    )


def _list(arguments: Namespace, fleet: Fleet) -> None:
    rows = [(name, "device") for name in fleet.names(DEVICES)]
    rows += [(name, "caller") for name in fleet.names(CALLERS)]
    current = {name for name, _ in rows}
    for name in sorted({*members.revocations(fleet).names.values()}):
        rows.append((name, "earlier certificate revoked" if name in current else "revoked"))
    if arguments.json:
        for name, kind in rows:
            print_json({"name": name, "kind": kind})
    else:
        print_table([("name", "kind"), *rows], text_columns=2)


def _broker(arguments: Namespace, fleet: Fleet) -> None:
    write_private_folder(arguments.out, broker_files(fleet), arguments.force)
    print(f"Copy {arguments.out} to {fleet.broker().host}, and run there, as an ordinary user:")
    print(f"  edgesent hub {shlex.quote(str(arguments.out))}")
    print("or, in that folder, `mosquitto -c mosquitto.conf`, which takes no later revocations.")


_ACTIONS = {
    "push": _push,
    "rollback": _rollback,
    "issue": _issue,
    "revoke": _revoke,
    "list": _list,
    "broker": _broker,
}
