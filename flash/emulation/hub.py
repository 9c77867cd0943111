"""Boots a hub's card in the machine of `machine.py`, pushes a model to it, and boots it again.

python -m emulation.hub    (as root)

The machine has no network device, so the operator's commands run inside it. A script stands in for
apt-get: it fails once, and then puts Debian's Mosquitto in its place.
"""

import argparse
import re
import shutil
import sys
from importlib import metadata, resources
from pathlib import Path
from tempfile import TemporaryDirectory

from edgesent import modelfile
from edgesent_bench.processes import EDGESENT
from edgesent_bench.soak.pushes import changed_copy
from emulation.debian import PYTHONS, run
from emulation.guest import build_guest
from emulation.imager import read_file, write_boot, write_image
from emulation.machine import boot, expect

_APT = """#!/bin/sh
case "$*" in *install*) ;; *) exit 0;; esac
if mkdir /etc/trial/tried 2>/dev/null; then echo "E: Failed to fetch" >&2; exit 100; fi
cp /etc/trial/mosquitto /usr/sbin
"""
_OPERATOR = """cd /etc/trial
python=/opt/edgesent/current/bin/python
operator() { PYTHONPATH=lib $python -m edgesent_cli "$@" --fleet cafe; }
ask() {
  mosquitto_rr -h cafe-hub.local -p 8883 --cafile caller/authority.pem -W 20 -m 'We loved it' \\
    --cert caller/certificate.pem --key caller/key.pem -t edgesent/hub/request -e edgesent/hub/reply
}
until grep -qs -e '^failed' -e 'console.service is' /boot/firmware/edgesent/result.txt; do
  sleep 5
done
for try in $(seq 60); do journalctl -b -u edgesent | grep -q 'answers on' && break; sleep 5; done
if mkdir pushed 2>/dev/null; then
  operator fleet push new.tflite --timeout 300
  ask
  operator fleet revoke caller
  ask || echo "trial: the revoked caller is refused"
else
  operator ask 'We loved it' --name hub --json --timeout 100
  ask || echo "trial: the revoked caller is refused"
fi
for try in $(seq 60); do systemctl -q is-active edgesent-console && break; sleep 5; done
$python -c '
import ssl, urllib.request as web
trusted = ssl.create_default_context(cafile="cafe/authority.pem")
for url in ("http://cafe-hub.local/feedback", "https://cafe-hub.local/"):
    print("trial:", url, web.urlopen(url, context=trusted).status)'
echo "trial: root processes: $(systemctl show -P MainPID edgesent edgesent-hub edgesent-console |
  grep . | while read id; do stat -c %u /proc/$id; done | grep -cx 0)"
echo "trial: keys for others: $(setpriv --reuid nobody --regid nogroup --clear-groups grep -Rls \\
  'PRIVATE KEY' /opt/edgesent/*/se* /opt/edgesent/secrets /var/lib/edgesent* /boot/firmware/*/se*)."
grep MemAvailable /proc/meminfo
journalctl -b -o cat -n 150 -u 'edgesent*' -u avahi-daemon
"""
# Avahi without D-Bus, which the guest lacks. It answers on the loopback interface.
_AVAHI = """[Service]
ExecStart=/usr/sbin/avahi-daemon --no-drop-root --no-chroot
"""


def trial(guest: Path, scratch: Path) -> None:
    inside = guest / "etc/trial"
    for name in ("cafe", "caller"):
        shutil.rmtree(inside / name, ignore_errors=True)
    fleet = "--fleet", inside / "cafe"
    run(*EDGESENT, "fleet", "init", fleet[1])
    run(*EDGESENT, "fleet", "issue", "caller", *fleet, "--out", inside / "caller")
    new = changed_copy(modelfile.read("en"), inside / "new.tflite", name="new").id
    partition, card = write_boot(scratch / "boot", "cloud-init"), scratch / "card.img"
    run(*EDGESENT, "flash", partition, *fleet, "--name", "hub", "--hub")
    write_image(card, partition, root=guest)

    log = boot(card, guest, "hub: first boot")
    expect("waiting: the hub needs the internet" in log, "it said that it lacked Mosquitto")
    expect("waiting" not in read_file(card, "edgesent/result.txt"), "it tried again")
    expect(bool(re.search(f"hub +done +{new}", log)), "the push arrived, by the .local name")
    _expect_a_working_hub(log, new)
    log = boot(card, guest, "hub: reboot")
    expect("unpacking" not in log, "it did not install again")
    expect(bool(re.search(rf"{new}\S* answers on", log)), "it had the model before it connected")
    _expect_a_working_hub(log, new)


def _expect_a_working_hub(log: str, model: str) -> None:
    expect(f'"model":"{model}"' in log, "the pushed model answers")
    expect("trial: the revoked caller is refused" in log, "the revocation is in force")
    expect(len(re.findall(r"trial: http\S+ 200", log)) == 2, "the console serves HTTP and HTTPS")
    expect("trial: root processes: 0" in log, "no service runs as root")
    expect("trial: keys for others: ." in log, "no other user can read a key")


def _build(root: Path) -> Path:
    build_guest(root, "trixie", ["avahi-daemon", "libnss-mdns"])
    inside = root / "etc/trial"
    (inside / "ask.sh").write_text(_OPERATOR)
    for package in ("edgesent_cli", "edgesent_flash"):
        source = str(resources.files(package))
        shutil.copytree(source, inside / "lib" / package, dirs_exist_ok=True)
    if not (inside / "mosquitto").exists():
        run(
            *(sys.executable, "-m", "pip", "install", "--target", inside / "lib", "--no-deps"),
            *("--platform", "manylinux2014_aarch64", "--python-version", PYTHONS["trixie"]),
            f"cryptography=={metadata.version('cryptography')}",
        )
        (root / "usr/bin/apt-get").write_text(_APT)
        (root / "usr/bin/apt-get").chmod(0o755)
        (root / "etc/nsswitch.conf").write_text("hosts: files mdns4_minimal\n")
        settings = root / "etc/avahi/avahi-daemon.conf"
        settings.write_text(settings.read_text().replace("#enable-dbus=yes", "enable-dbus=no"))
        for name, line in (("passwd", "avahi:*:99:99::/:/bin/false"), ("group", "avahi:*:99:")):
            with (root / "etc" / name).open("a") as accounts:
                print(line, file=accounts)
        units = root / "etc/systemd/system"
        (units / "avahi-daemon.service").write_text(_AVAHI)
        (units / "multi-user.target.wants/avahi-daemon.service").symlink_to(
            "../avahi-daemon.service"
        )
        (root / "usr/sbin/mosquitto").rename(inside / "mosquitto")
    return root


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs", "guests"), metavar="DIR")
    with TemporaryDirectory() as folder:
        trial(_build(parser.parse_args().work.resolve() / "hub"), Path(folder))
