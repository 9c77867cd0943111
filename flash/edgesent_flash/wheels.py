"""The device's libraries, built for 64-bit ARM: fetched once with pip, then cached."""

import hashlib
import logging
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from edgesent.errors import EdgesentError
from edgesent.files import write_atomically, write_json

log = logging.getLogger(__name__)

# Bookworm's and Trixie's. A boot partition does not say for sure which it has.
PYTHONS = ("3.11", "3.13")
# By the name that is imported. These are the versions that tests/flash/test_arm.py runs on
# Bookworm; a later one may need a newer libstdc++ than Bookworm has.
LIBRARIES = {
    "ai_edge_litert": "ai-edge-litert==2.5.1",
    "_cffi_backend": "cffi==2.1.1",
    "dacite": "dacite==1.9.3",
    "ijson": "ijson==3.6.0",
    "nacl": "pynacl==1.6.2",
    "numpy": "numpy==2.4.6",
    "orjson": "orjson==3.13.0",
    "paho": "paho-mqtt==2.2.0",
    "psutil": "psutil==7.2.2",
    # The console's. Every card has them, so that one software update serves hubs too.
    "blinker": "blinker==1.9.0",
    "cheroot": "cheroot==11.1.2",
    "click": "click==8.5.1",
    "et_xmlfile": "et-xmlfile==2.0.0",
    "flask": "flask==3.1.3",
    "itsdangerous": "itsdangerous==2.2.0",
    "jaraco": "jaraco.functools==4.6.0",
    "jinja2": "jinja2==3.1.6",
    "markupsafe": "markupsafe==3.0.4",
    "more_itertools": "more-itertools==11.2.1",
    "openpyxl": "openpyxl==3.1.5",
    "segno": "segno==1.6.6",
    "werkzeug": "werkzeug==3.1.9",
    "xlsxwriter": "xlsxwriter==3.3.8",
}
_GLIBC_MINORS = range(17, 37)


def device_wheels(python: str) -> dict[str, bytes]:
    """By file name. pip adds no dependencies: LiteRT has some that we never import."""
    cache = _cache_folder()
    key = hashlib.sha256(orjson.dumps(LIBRARIES)).hexdigest()[:12]
    index = cache / f"aarch64-{python}-{key}.json"
    if wheels := _cached(index):
        return wheels
    log.info("fetching the libraries for Python %s on 64-bit ARM", python)
    wheels = _download(python)
    for name, contents in wheels.items():
        write_atomically(cache / name, contents)
    write_json(index, {name: digest(contents) for name, contents in wheels.items()})
    return wheels


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def _cache_folder() -> Path:
    named = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(named or Path.home() / ".cache", "edgesent", "wheels")


def _cached(index: Path) -> dict[str, bytes] | None:
    try:
        digests = orjson.loads(index.read_bytes())
        wheels = {name: index.with_name(name).read_bytes() for name in digests}
    except (OSError, ValueError):
        return None
    return wheels if all(digest(wheels[name]) == digests[name] for name in wheels) else None


def _download(python: str) -> dict[str, bytes]:
    import pip  # noqa: F401 - if it is missing, the error names the extra

    tags = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in _GLIBC_MINORS)]
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder]
        command += ["--no-deps", "--only-binary=:all:", "--python-version", python]
        command += [f"--platform={tag}_aarch64" for tag in tags]
        done = subprocess.run([*command, *LIBRARIES.values()], capture_output=True, text=True)
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[2]
            raise EdgesentError(
                f"cannot fetch the Pi's libraries ({reason}); the first flash needs the internet"
            )
        return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
