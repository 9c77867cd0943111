"""A Debian system that stands in for Raspberry Pi OS Lite, with a broker and a caller inside."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme

from emulation.debian import run, unpack

_PACKAGES = (
    "base-files base-passwd bash busybox-static coreutils dash findutils grep hostname kmod "
    "libstdc++6 linux-image-cloud-arm64 mosquitto mosquitto-clients mount python3 sed systemd-sysv "
    "udev util-linux"
)
_MODULES = "virtio_pci virtio_blk virtio-rng crc32c_generic ext4 vfat nls_cp437 nls_ascii nls_utf8"
_INIT = f"""#!/bin/busybox sh
for module in {_MODULES}; do busybox modprobe -q $module; done
busybox mount -t devtmpfs dev /dev
until busybox mount -t ext4 /dev/vda2 /root; do busybox sleep 1; done
exec busybox switch_root /root /lib/systemd/systemd
"""
_FILES = {
    "etc/fstab": "/dev/vda1 /boot/firmware vfat defaults 0 0\n",
    "etc/hosts": "127.0.0.1 localhost raspberrypi\n",
    "etc/hostname": "raspberrypi\n",
    "etc/machine-id": f"{1:032x}\n",
    "etc/systemd/system.conf.d/slow.conf": "[Manager]\nDefaultTimeoutStartSec=600\n"
    "DefaultDeviceTimeoutSec=600\n",
    "etc/systemd/system/cloud-init-local.service.d/boot.conf": "[Unit]\n"
    "RequiresMountsFor=/boot/firmware\n",
    "etc/trial/mosquitto.conf": """user root
per_listener_settings true
listener 1883 127.0.0.1
allow_anonymous true
listener 8883 127.0.0.1
certfile /etc/trial/server.pem
keyfile /etc/trial/server.pem
password_file /etc/trial/passwords
""",
    "etc/trial/ask.sh": """mosquitto -d -c /etc/trial/mosquitto.conf
until grep -qs . /boot/firmware/edgesent/result.txt; do sleep 2; done
cat /boot/firmware/edgesent/result.txt
for try in 1 2 3 4 5 6 7 8 9 10 11 12; do
  mosquitto_rr -W 5 -t edgesent/kiosk/request -e edgesent/kiosk/reply -m 'We loved it' && break
done
echo "trial: user $(stat -c %u /proc/$(systemctl show -P MainPID edgesent))"
echo "trial: files $(find /opt /boot/firmware -type f -printf '%p %T@ %s' | md5sum)"
journalctl -b -o cat -n 15 -u edgesent
""",
    "etc/systemd/system/trial.service": """[Unit]
SuccessAction=poweroff
FailureAction=poweroff
[Service]
ExecStart=/bin/sh /etc/trial/ask.sh
StandardOutput=journal+console
[Install]
WantedBy=multi-user.target
""",
}
# Raspberry Pi OS's settings, without the steps that need fully installed packages.
_CLOUD_INIT = """datasource_list: [NoCloud, None]
datasource: {NoCloud: {seedfrom: "file:///boot/firmware/"}}
cloud_init_modules: []
cloud_config_modules: [runcmd]
cloud_final_modules: [scripts_vendor, scripts_user]
system_info: {distro: debian}
"""


def build_guest(root: Path, suite: str, more_packages: Sequence[str] = ()) -> Path:
    has_cloud_init = suite == "trixie"
    cloud_init = ["cloud-init", "netcat-openbsd"] * has_cloud_init
    unpack(root, suite, "arm64", [*_PACKAGES.split(), *cloud_init, *more_packages])
    files = _FILES | ({"etc/cloud/cloud.cfg": _CLOUD_INIT} if has_cloud_init else {})
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    if not (root / "boot/initrd").exists():
        _set_up(root)
        _write_initrd(root)
    return root


def _set_up(root: Path) -> None:
    """The steps that we need from the packages' install scripts, which have not run."""
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    for name in ("boot/firmware", "dev", "opt", "proc", "run", "sys"):
        (root / name).mkdir(exist_ok=True)
    (root / "usr/bin/nc").symlink_to("nc.openbsd")
    (bundle := root / "etc/ssl/certs/ca-certificates.crt").parent.mkdir(parents=True, exist_ok=True)
    bundle.write_bytes(trustme.CA().cert_pem.bytes())  # cloud-init cannot start without one
    cloud_init = [unit.name for unit in root.glob("usr/lib/systemd/system/cloud-*.service")]
    systemctl = "env", "SYSTEMCTL_SKIP_SYSV=1", "systemctl", "--root", root
    run(*systemctl, "enable", "trial.service", *cloud_init)
    run(*systemctl, "mask", "getty.target", "systemd-firstboot.service")


def _write_initrd(root: Path) -> None:
    version = next(root.glob("usr/lib/modules/*")).name
    run("depmod", "--basedir", root, version)
    with TemporaryDirectory() as folder:
        tree = Path(folder)
        for name in ("bin", "dev", "root"):
            (tree / name).mkdir()
        shutil.copy(root / "bin/busybox", tree / "bin")
        query = ("modprobe", "--dirname", root, "--set-version", version, "--show-depends", "-qa")
        for line in run("sh", "-c", '"$@" || true', "-", *query, *_MODULES.split()).splitlines():
            if line.startswith("insmod"):
                module = Path(line.split()[1])
                (place := tree / module.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(module, place)
        run("depmod", "--basedir", tree, version)
        (tree / "init").write_text(_INIT)
        (tree / "init").chmod(0o755)
        run("sh", "-c", 'find . | cpio -o -H newc >"$0"', root / "boot/initrd", folder=tree)
