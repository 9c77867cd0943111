import re
import shlex
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from edgesent.config import AgentConfig, load_config
from edgesent.errors import EdgesentError
from edgesent.files import check_not_replaced
from edgesent_cli.console import printable
from edgesent_cli.settings import load_settings
from edgesent_cli.shared import check_out, load_classifier
from edgesent_flash.card import Plan, apply_plan, free_bytes, plan_card, plan_folder
from edgesent_flash.hooks import check_system
from edgesent_flash.image import flash_image
from edgesent_flash.install import FOLDER, RESULT
from edgesent_flash.payload import Files, check_broker_is_remote, make_payload

_IMAGE = re.compile(r"(.*)\.img(?:\.xz)?", re.IGNORECASE)
_AFTER_BOOT = f"It installs at the next boot, and writes the outcome to {FOLDER}/{RESULT}."


def run(arguments: Namespace) -> None:
    if not (arguments.target or arguments.out):
        raise EdgesentError("name the card's boot partition or an image, or a folder with --out")
    if arguments.fleet:
        _flash_for_fleet(arguments)
    elif arguments.hub:
        raise EdgesentError(
            "a hub belongs to a fleet; make one with `fleet init`, and give --fleet"
        )
    else:
        _flash(arguments, _config(arguments), {})


def _flash_for_fleet(arguments: Namespace) -> None:
    from edgesent_flash.fleet.cards import device_settings, fleet_files
    from edgesent_flash.fleet.folder import Fleet

    if not arguments.name or arguments.broker:
        raise EdgesentError("with --fleet, give each card a --name of its own, and no --broker")
    fleet = Fleet(arguments.fleet)
    with fleet.transaction(commit=not arguments.dry_run):
        settings, notes = device_settings(fleet, arguments.name, arguments.hub)
        config = load_settings(arguments, settings)
        files, more_notes = fleet_files(fleet, config, arguments.hub)
        _flash(arguments, config, files, notes + more_notes)


def _flash(
    arguments: Namespace, config: AgentConfig | None, more: Files, notes: Sequence[str] = ()
) -> None:
    if config and not (arguments.broker_on_pi or arguments.hub):
        check_broker_is_remote(config)
    models = (config.model if config else arguments.model) or ()
    model_id = load_classifier(models).model_id if models else "the device's own"

    def payload() -> Files:
        return make_payload(config, models, more)

    # On Windows, E: alone means that drive's current folder, not its root.
    target = arguments.target and Path(re.sub(r"^(\w:)$", r"\1/", arguments.target))
    if target and not target.is_dir():
        plan, advice = _to_image(arguments, target, payload)
    else:
        files = [value for value in astuple(config) if isinstance(value, Path)] if config else []
        inputs = [Path(path) for path in (*models, arguments.config, *files) if path]
        plan, advice = _to_folder(arguments, target, payload, inputs)
    settings = (
        f"{config.broker}, as {config.name or 'its own name'}" if config else "the device's own"
    )
    print(printable(f"model: {model_id}; broker: {settings}"))
    for note in notes:
        print(printable(note))
    _print_plan(plan, arguments.dry_run)
    print("Nothing was changed." if arguments.dry_run else advice)


def _config(arguments: Namespace) -> AgentConfig | None:
    """A folder may be made without settings, to update devices that each keep their own."""
    names = {"target", "config", *(setting.name for setting in fields(AgentConfig))} - {"model"}
    if any(getattr(arguments, name) is not None for name in names):
        return load_config(vars(arguments), arguments.config)
    return None


def _to_image(arguments: Namespace, source: Path, payload: Callable[[], Files]) -> tuple[Plan, str]:
    if not source.exists():
        raise EdgesentError(f"there is no {source}; is the card plugged in and mounted?")
    if not (source.is_file() and (named := _IMAGE.fullmatch(source.name))):
        raise EdgesentError(
            f"{source} is not a mounted boot partition, an .img or an .img.xz; "
            "edgesent never writes to a raw disk"
        )
    out = arguments.out = arguments.out or Path(f"{named[1]}-edgesent.img")
    if out.suffix.lower() != ".img" or (
        out.exists() and (not out.is_file() or out.samefile(source))
    ):
        raise EdgesentError("--out must name a new .img file; edgesent never writes to a raw disk")
    check_out(arguments)
    plan = flash_image(source, None if arguments.dry_run else out, payload)
    return plan, f"Write {out} to a card. {_AFTER_BOOT}"


def _to_folder(
    arguments: Namespace, boot: Path | None, payload: Callable[[], Files], inputs: list[Path]
) -> tuple[Plan, str]:
    folder: Path = boot or arguments.out
    if boot and arguments.out:
        raise EdgesentError("a boot partition is written in place; leave out --out")
    if boot:
        check_system(boot, str(boot))
        plan, advice = plan_card(boot, payload()), f"Eject the card. {_AFTER_BOOT}"
    else:
        if folder.exists() and not (
            folder.is_dir() and (arguments.force or not any(folder.iterdir()))
        ):
            raise EdgesentError(f"{folder} exists; choose another --out, or add --force")
        installer = shlex.quote(f"{folder.resolve().name}/install.py")
        plan = plan_folder(folder, payload())
        advice = f"Copy {folder} to the Pi, and run there: sudo python3 {installer}"
    check_not_replaced(inputs, [folder / name for name in plan.outdated])
    plan.check_room(free_bytes(folder.resolve()), str(folder))
    if not arguments.dry_run:
        apply_plan(plan, folder)
    return plan, advice


def _print_plan(plan: Plan, in_full: bool) -> None:
    if in_full:
        for name in plan.outdated:
            if name not in plan.writes:
                print(printable(f"remove {name}"))
        for name, contents in plan.writes.items():
            print(f"write  {name} ({len(contents):,} bytes)")
    megabytes = sum(map(len, plan.writes.values())) / 1e6
    is_changed = plan.writes or plan.outdated
    print(f"{len(plan.writes)} files, {megabytes:.1f} MB" if is_changed else "It is up to date.")
