"""Debian for ARM, unpacked into a folder. No ARM code runs to make it."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}

_MERGED_USR = 'cd "$1" && for d in bin sbin lib; do mkdir -p usr/$d && ln -s usr/$d $d; done'


def unpack(root: Path, suite: str, architecture: str, packages: Sequence[str]) -> Path:
    if not root.exists():
        draft = root.with_suffix(".part")
        run("rm", "-rf", draft)
        root.parent.mkdir(parents=True, exist_ok=True)
        run(
            *("mmdebstrap", "--quiet", "--variant=extract", "--mode=chrootless"),
            *(f"--arch={architecture}", f"--include={','.join(packages)}"),
            *(f"--setup-hook={_MERGED_USR}", suite, draft),
        )
        draft.rename(root)
    return root


def run(*command: object, text_in: str = "", folder: Path | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=text_in, capture_output=True, text=True, cwd=folder)
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
