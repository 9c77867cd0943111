"""Checking a boot partition, and adding the hook that starts the installer at the next boot."""

import re
from pathlib import Path

from edgesent.errors import EdgesentError
from edgesent_flash.install import KERNEL_OPTIONS, START, read_or_empty

_FIRST_BOOKWORM = b"2023-10-10"
_32_BIT_KERNELS = {"kernel.img", "kernel7.img", "kernel7l.img"}
_64_BIT_KERNELS = {"kernel8.img", "kernel_2712.img"}
_CALL = f"sh {START}".encode()
_VENDOR_DATA = (
    b"#cloud-boothook\n#!/bin/sh\n"
    b"# edgesent: this queues the installer, and does nothing once it is queued.\n%b\n" % _CALL
)
# The path may be as an earlier release wrote it, or as the initramfs has rewritten it.
_OUR_OPTIONS = re.compile(
    rb" ?systemd\.run=\S*/edgesent/start\.sh " + re.escape(KERNEL_OPTIONS.split(" ", 1)[1].encode())
)
_OVERLAY_OPTION = re.compile(rb"(?<!\S)overlayroot=(?!disabled)\S+")
_FIRSTRUN_END = re.compile(rb"^rm .*firstrun\.sh", re.MULTILINE)


def check_system(boot: Path, name: str) -> None:
    names = {path.name.lower() for path in boot.iterdir()}
    if not {"cmdline.txt", "config.txt"} <= names:
        raise EdgesentError(
            f"{name} is not a Raspberry Pi boot partition: it has no cmdline.txt and config.txt; "
            "write the card with Raspberry Pi Imager, plug it in again, and flash its bootfs drive"
        )
    if overlay := _OVERLAY_OPTION.search(read_or_empty(boot / "cmdline.txt")):
        raise EdgesentError(
            f"{name} has the overlay file system on, so the Pi would lose the update at its next "
            f"boot; remove `{overlay[0].decode(errors='replace')}` from cmdline.txt, flash again, "
            "and put it back after the Pi has installed the update"
        )
    issue = read_or_empty(boot / "issue.txt")
    made = re.search(rb"\d{4}-\d\d-\d\d", issue)
    # Bullseye images were still made after Bookworm came out.
    is_bullseye = "copying.linux" in names and not names & {"initramfs8", "kernel_2712.img"}
    if names & _32_BIT_KERNELS:
        fault = "a 32-bit system, which needs an install with pip (see docs/raspberry-pi.md)"
    elif not names & _64_BIT_KERNELS or (issue and b"Raspberry Pi reference" not in issue):
        fault = "a system other than Raspberry Pi OS"
    elif (made and made[0] < _FIRST_BOOKWORM) or is_bullseye:
        fault = "a system older than Bookworm"
    else:
        return
    raise EdgesentError(f"{name} holds {fault}; write Raspberry Pi OS Lite (64-bit) to the card")


def hooks(boot: Path) -> dict[str, bytes]:
    """The files outside our folder that must change, with their contents."""
    line, was_hooked = _OUR_OPTIONS.subn(b"", read_or_empty(boot / "cmdline.txt").strip())
    files = {"cmdline.txt": line + b"\n"} if was_hooked else {}
    options = line.split()
    scripts = [option for option in options if option.startswith(b"systemd.run=")]
    if (boot / "firstrun.sh").exists() and any(s.endswith(b"/firstrun.sh") for s in scripts):
        return files | {"firstrun.sh": _with_call(read_or_empty(boot / "firstrun.sh"))}
    if _can_use_vendor_data(boot, options):
        files["vendor-data"] = _VENDOR_DATA
        # The first boot removes `resize`. After it, cloud-init may be off, or read only its cache:
        # https://github.com/raspberrypi/rpi-imager/pull/1529
        if b"resize" in options:
            return files
    if scripts or b"\n" in line or any(option.startswith(b"systemd.unit=") for option in options):
        raise EdgesentError(
            "the card's cmdline.txt starts another script or has several lines; boot the Pi once, "
            "or install from a folder with --out"
        )
    return files | {"cmdline.txt": b"%b %b\n" % (line, KERNEL_OPTIONS.encode())}


def _can_use_vendor_data(boot: Path, options: list[bytes]) -> bool:
    vendor_data = read_or_empty(boot / "vendor-data")
    is_free = vendor_data == _VENDOR_DATA or not vendor_data.strip()
    return is_free and (boot / "user-data").exists() and b"cloud-init=disabled" not in options


def _with_call(script: bytes) -> bytes:
    """The call goes before the script's `rm` of itself, where the initramfs cuts the script."""
    if _CALL in script:
        return script
    if not (end := _FIRSTRUN_END.search(script)):
        raise EdgesentError("the card's firstrun.sh is not Imager's; boot the Pi once, then flash")
    return script[: end.start()] + _CALL + b"\n" + script[end.start() :]
