"""Boots a flashed card in a 512 MB arm64 machine that has no network device.

python -m emulation.machine [cloud-init] [firstrun] [plain]    (as root)

A broker inside it wants TLS and a password, and its clock is years behind the certificate.
"""

import argparse
import re
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme

from emulation.debian import run
from emulation.guest import build_guest
from emulation.imager import CARDS, read_file, write_boot, write_image

_PASSWORD = "only-for-this-trial"
_MAX_BOOT_SECONDS = 3600


def trial(kind: str, guest: Path, scratch: Path) -> None:
    _write_certificates(guest / "etc/trial")
    stock = write_image(scratch / "stock.img", write_boot(scratch / "boot", kind), root=guest)
    (scratch / "password").write_text(_PASSWORD)
    card, spare = scratch / "card.img", scratch / "spare.img"
    run(
        *(sys.executable, "-m", "edgesent_cli", "flash", stock, "--out", card, "--name", "kiosk"),
        *("--broker", "mqtts://localhost", "--broker-on-pi"),
        *("--ca-file", guest / "etc/trial/ca.pem"),
        *("--username", "kiosk", "--password-file", scratch / "password"),
    )
    run("cp", "--sparse=always", card, spare)

    log = boot(card, guest, f"{kind}: first boot")
    expect(kind == "plain" or "imager-settings-applied" in log, "Imager's settings ran")
    _expect_an_answer(log, card)
    with card.open("rb") as file:
        expect(_PASSWORD.encode() not in file.read(264 << 20), "the password is gone from FAT")
    files = re.findall(r"trial: files \w+", log)[0]
    log = boot(card, guest, f"{kind}: reboot")
    _expect_an_answer(log, card)
    expect("unpacking" not in log, "it did not install again")
    expect(files in log, "no file in /opt or on the boot partition changed")

    boot(spare, guest, f"{kind}: power cut while installing", cut_after="unpacking edgesent")
    _expect_an_answer(boot(spare, guest, f"{kind}: the boot after the cut"), spare)


def boot(card: Path, guest: Path, title: str, cut_after: str | None = None) -> str:
    """The console's output, until the machine has powered off."""
    started, log = time.monotonic(), ""
    while "Power down" not in log:  # firstrun.sh changes cmdline.txt and reboots
        with subprocess.Popen(
            _qemu(card, guest), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace"
        ) as machine:
            (limit := threading.Timer(_MAX_BOOT_SECONDS, machine.kill)).start()
            for line in machine.stdout or ():
                log += line
                print(line, end="", file=sys.stderr, flush=True)
                if cut_after and cut_after in line:
                    threading.Timer(8, machine.kill).start()
            limit.cancel()
        if machine.returncode:
            expect(bool(cut_after and cut_after in log), "the machine ended as planned")
            expect("installed:" not in log, "the cut came before the installer had finished")
            break
    print(f"{title} ({time.monotonic() - started:.0f} s)", flush=True)
    return log


def _qemu(card: Path, guest: Path) -> list[str | Path]:
    return [
        *("qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a53", "-m", "512", "-nic", "none"),
        *("-nographic", "-no-reboot", "-device", "virtio-rng-pci"),
        # Its time passes with its instructions, so a busy host makes no timeout expire.
        *("-icount", "shift=0", "-rtc", "base=2025-06-01,clock=vm"),
        *("-drive", f"file={card},format=raw,if=virtio"),
        *("-kernel", next(guest.glob("boot/vmlinuz-*")), "-initrd", guest / "boot/initrd"),
        *("-append", f"{read_file(card, 'cmdline.txt').strip()} quiet"),
    ]


def _expect_an_answer(log: str, card: Path) -> None:
    expect('"label":"positive"' in log, "the agent answered")
    expect(bool(re.search("trial: user [1-9]", log)), "it does not run as root")
    expect(read_file(card, "edgesent/result.txt").startswith("installed"), "result.txt says so")


def expect(holds: bool, what: str) -> None:
    print(f"  {'ok' if holds else 'FAILED'}: {what}", flush=True)
    if not holds:
        raise SystemExit(1)


def _write_certificates(folder: Path) -> None:
    authority = trustme.CA()
    server = authority.issue_cert("localhost", not_before=datetime.now(UTC))
    authority.cert_pem.write_to_path(folder / "ca.pem")
    server.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "passwords").write_text(f"kiosk:{_PASSWORD}\n")
    run("mosquitto_passwd", "-U", folder / "passwords")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(CARDS))
    parser.add_argument("--work", type=Path, default=Path("runs", "guests"), metavar="DIR")
    arguments = parser.parse_args()
    for card_kind in arguments.kinds:
        suite = "trixie" if card_kind == "cloud-init" else "bookworm"
        with TemporaryDirectory() as folder:
            trial(card_kind, build_guest(arguments.work.resolve() / suite, suite), Path(folder))
