"""Imitations of the boot partitions that Raspberry Pi Imager leaves, and images that hold them."""

import struct
from pathlib import Path

from emulation.debian import run

BOOT_OFFSET = 8 << 20

_KERNEL_LINE = "console=ttyAMA0 root=PARTUUID=0123abcd-02 rootfstype=ext4 fsck.repair=yes rootwait"
_COMMON = {
    "config.txt": "[all]\narm_64bit=1\n",
    "kernel8.img": "no kernel",
    "issue.txt": "Raspberry Pi reference 2025-12-04\n",
    "cmdline.txt": f"{_KERNEL_LINE}\n",
}
CARDS = {
    "cloud-init": _COMMON
    | {
        "cmdline.txt": f"{_KERNEL_LINE} resize ds=nocloud;i=imager-1\n",
        "meta-data": "instance-id: imager-1\ndsmode: local\n",
        "network-config": "network:\n  config: disabled\n",
        "user-data": "#cloud-config\nruncmd:\n  - echo imager-settings-applied >/dev/console\n",
    },
    "firstrun": _COMMON
    | {
        "cmdline.txt": f"{_KERNEL_LINE} systemd.run=/boot/firmware/firstrun.sh "
        "systemd.run_success_action=reboot systemd.unit=kernel-command-line.target\n",
        "firstrun.sh": "#!/bin/bash\necho imager-settings-applied >/dev/console\n"
        "rm -f /boot/firmware/firstrun.sh\n"
        "sed -i 's| systemd.run.*||g' /boot/firmware/cmdline.txt\nexit 0\n",
    },
    "plain": _COMMON,
}


def write_boot(folder: Path, kind: str) -> Path:
    folder.mkdir(parents=True)
    for name, text in CARDS[kind].items():
        (folder / name).write_text(text)
    return folder


def write_image(image: Path, boot: Path, boot_mib: int = 256, root: Path | None = None) -> Path:
    """The root partition is filled from `root`, or else is one megabyte of zeros."""
    boot_bytes, root_bytes = boot_mib << 20, 2 << 30 if root else 1 << 20
    parts = ((0x0C, BOOT_OFFSET, boot_bytes), (0x83, BOOT_OFFSET + boot_bytes, root_bytes))
    table = b"".join(struct.pack("<4xB3xII", kind, at // 512, n // 512) for kind, at, n in parts)
    with image.open("wb") as file:
        file.write(bytes(446) + table.ljust(64, b"\0") + b"\x55\xaa")
        file.truncate(BOOT_OFFSET + boot_bytes + root_bytes)
    fat = f"{image}@@{BOOT_OFFSET}"
    run("mformat", "-i", fat, "-F", "-T", boot_bytes // 512, "-v", "BOOTFS", "::")
    run("mcopy", "-s", "-i", fat, *boot.iterdir(), "::")
    if root:
        run("mke2fs", "-qFt", "ext4", "-E", f"offset={parts[1][1]}", "-d", root, image, "2G")
    return image


def read_file(image: Path, name: str) -> str:
    return run("mtype", "-i", f"{image}@@{BOOT_OFFSET}", f"::{name}")
