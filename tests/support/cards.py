import zipfile
from pathlib import Path

BROKER = "--broker", "mqtt://hub.example"  # only written down: flashing connects to no broker


def contents_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def write_stored_card(boot, version=1):
    """A boot partition as a release flashed it, but with the libraries of `small_payload`."""
    zipfile.ZipFile(Path(__file__).parents[1] / f"stored/card-{version}.zip").extractall(boot)
    return boot
