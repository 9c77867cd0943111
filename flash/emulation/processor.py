"""ARM Python under user-mode QEMU, as a Pi 3 or a Pi 5.

`python -m emulation.processor` tries the pip route for 32-bit Bookworm, on a 64-bit kernel.
"""

import shlex
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from edgesent import Classifier, Client
from edgesent_bench.processes import Mosquitto, Process
from emulation.debian import PYTHONS, run, unpack

_CHECKOUT = Path(__file__).parents[2]
_CASES = _CHECKOUT / "recipes/written/test/en.jsonl"
_MAX_START_SECONDS = 600  # Emulation on a busy machine is very slow.
_PI_3_FEATURES = "fp asimd half thumb vfp edsp neon vfpv3 tls vfpv4 idiva idivt crc32"
# Each processor's part number and features. Only the Pi 5's has dot-product instructions.
_PROCESSORS = {
    "cortex-a53": ("0xd03", _PI_3_FEATURES),
    "cortex-a76": ("0xd0b", f"{_PI_3_FEATURES} atomics fphp asimdhp asimdrdm asimddp"),
}
_CPUINFO = """processor\t: {}
Features\t: {}
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: {}
CPU revision\t: 4
"""
# Python runs these lines at its start. The kernel reports 64 bits, as a Pi 4's does. And pip reads
# the interpreter's ELF header to choose wheels, so it must get the real one and not our script.
_STARTUP = """\
import os; os.uname = lambda u=os.uname(): type(u)((*u[:4], "aarch64"))
import builtins, io, sys; builtins.open = lambda file, *a, io=io, sys=sys, **k: \
io.open("/usr/bin/python3.11" if file == sys.executable else file, *a, **k)
"""


def arm_python(root: Path, suite: str, cpu: str) -> Path:
    unpack(root, suite, "arm64", ["python3", "libstdc++6"])
    return _interpreter(root, suite, cpu, f"qemu-aarch64-static -cpu {cpu}")


def _interpreter(root: Path, suite: str, cpu: str, emulator: str) -> Path:
    """A script that stands in for Python, in a virtual environment too."""
    # LiteRT would otherwise read the host's description, and crash on it.
    part, features = _PROCESSORS[cpu]
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text(
        "\n".join(_CPUINFO.format(core, features, part) for core in range(4))
    )
    script, real = root / "usr/bin/python", root / f"usr/bin/python{PYTHONS[suite]}"
    script.write_text(
        "#!/bin/sh\nunset OPENBLAS_CORETYPE OPENBLAS_NUM_THREADS\n"
        f'exec {emulator} -L {shlex.quote(str(root))} -0 "$0" {shlex.quote(str(real))} "$@"\n'
    )
    script.chmod(0o755)
    return script


def disagreements(edgesent: list[object], scratch: Path, *options: object) -> list[str]:
    """Of 200 texts, those whose label from `predict` or MQTT differs from this machine's."""
    texts = [orjson.loads(line)["text"] for line in islice(_CASES.read_bytes().splitlines(), 200)]
    here = [prediction.label for prediction in Classifier.load().predict_many(texts)]
    lines = run(*edgesent, "predict", "--json", "--", *texts).splitlines()
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(scratch))
        serve = [*edgesent, "serve", *options, "--broker", broker.url, "--name", "arm"]
        agent = stack.enter_context(Process(serve, scratch / "arm.log"))
        deadline = time.monotonic() + _MAX_START_SECONDS
        while not agent.output() and time.monotonic() < deadline:
            time.sleep(0.2)
        agent.wait_for_output(" answers on ")
        replies = stack.enter_context(Client(broker.url, "arm", timeout=300, tries=1)).ask(texts)
    answers = zip(texts, here, map(orjson.loads, lines), replies["results"], strict=True)
    return [text for text, label, a, b in answers if not label == a["label"] == b["label"]]


def _try_32_bits(scratch: Path) -> None:
    root = scratch / "armhf"
    packages = ["libstdc++6", "python3-nacl", "python3-numpy", "python3-pip", "python3-psutil"]
    unpack(root, "bookworm", "armhf", packages)
    libraries = root / "usr/lib/arm-linux-gnueabihf"
    for name in ("blas", "lapack"):  # the links that installing would make
        (libraries / f"lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    (root / "usr/lib/python3/dist-packages/emulation.pth").write_text(_STARTUP)
    python = _interpreter(root, "bookworm", "cortex-a53", "qemu-arm-static -cpu max")
    run(python, "-m", "venv", "--system-site-packages", "--without-pip", scratch / "venv")
    pip_install = scratch / "venv/bin/python", "-m", "pip", "install", "--no-compile"
    run(*pip_install, "-r", _CHECKOUT / "flash/requirements-32-bit.txt")
    run(*pip_install, "--no-deps", _CHECKOUT)
    edgesent: list[object] = [scratch / "venv/bin/python", "-I", "-m", "edgesent_cli"]
    print(run(*edgesent, "doctor"), end="")
    run(scratch / "venv/bin/python", "-c", "import edgesent.agent.features.updates")
    if differing := disagreements(edgesent, scratch):
        raise SystemExit(f"these texts get other labels: {differing}")
    print("200 texts get this machine's labels, by predict and through Mosquitto")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        _try_32_bits(Path(folder))
