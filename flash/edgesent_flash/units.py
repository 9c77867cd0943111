"""A card's systemd units. Each is the shipped `edgesent.service`, with some keys replaced."""

from collections.abc import Mapping
from importlib import resources

from edgesent_flash import install

HOME = f"/{install.CURRENT}"
STATE = "/var/lib/edgesent"


def unit(
    description: str, command: str, credentials: Mapping[str, str], **settings: str | None
) -> bytes:
    """`credentials` names files of the release, which the service then finds in `%d`.

    A setting of None is left out. What a user typed belongs in a TOML file, and not here.
    """
    lines = [f"ExecStart={HOME}/bin/edgesent {command}"]
    lines += [f"LoadCredential={name}:{HOME}/{path}" for name, path in credentials.items()]
    lines += [f"{key}={value}" for key, value in settings.items() if value is not None]
    shipped = (resources.files("edgesent") / "deploy" / install.SERVICE).read_text()
    replaced = (
        "#",
        *(f"{key}=" for key in ("Description", "ExecStart", "LoadCredential", *settings)),
    )
    kept = "".join(f"{line}\n" for line in shipped.splitlines() if not line.startswith(replaced))
    kept = kept.replace("[Unit]", f"[Unit]\nDescription={description}")
    return kept.replace("[Service]", "\n".join(["[Service]", *lines])).encode()
