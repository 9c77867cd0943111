"""ARM Python under user-mode QEMU, as a Cortex-A53.

`python -m emulation.processor` tries the pip route for 32-bit Bookworm.
"""

import io
import shlex
import zipfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from edgesent import Classifier, Client
from edgesent_bench.processes import Mosquitto, Process
from edgesent_flash.payload import own_packages
from edgesent_flash.wheels import fetch
from emulation.debian import PYTHONS, run, unpack

_CASES = Path(__file__).parents[2] / "tests" / "cases" / "en.jsonl"
_EMULATORS = {"arm64": "qemu-aarch64-static -cpu cortex-a53", "armhf": "qemu-arm-static -cpu max"}
# LiteRT would otherwise read the host's description, and crash on it.
_CPUINFO = """processor\t: 0
Features\t: fp asimd half thumb vfp edsp neon vfpv3 tls vfpv4 idiva idivt crc32
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd03
CPU revision\t: 4
"""


def arm_python(root: Path, suite: str, architecture: str = "arm64", *more: str) -> Path:
    """A script that stands in for the interpreter, in a virtual environment too."""
    unpack(root, suite, architecture, ["python3", "libstdc++6", *more])
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text(
        "\n".join(_CPUINFO.replace("\t: 0\n", f"\t: {n}\n") for n in range(4))
    )
    script, real = root / "usr/bin/python", root / f"usr/bin/python{PYTHONS[suite]}"
    script.write_text(
        "#!/bin/sh\nunset OPENBLAS_CORETYPE OPENBLAS_NUM_THREADS\n"
        f"exec {_EMULATORS[architecture]} -L {shlex.quote(str(root))} "
        f'-0 "$0" {shlex.quote(str(real))} "$@"\n'
    )
    script.chmod(0o755)
    return script


def disagreements(edgesent: list[object], scratch: Path, *options: object) -> list[str]:
    """Those of 200 texts whose label differs from this machine's, by `predict` or through MQTT."""
    texts = [orjson.loads(line)["text"] for line in islice(_CASES.read_bytes().splitlines(), 200)]
    here = [prediction.label for prediction in Classifier.load().predict_many(texts)]
    lines = run(*edgesent, "predict", "--json", "--", *texts).splitlines()
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(scratch))
        serve = [*edgesent, "serve", *options, "--broker", broker.url, "--name", "arm"]
        stack.enter_context(Process(serve, scratch / "arm.log")).wait_to_say(" answers on ")
        replies = stack.enter_context(Client(broker.url, "arm", timeout=120, tries=1)).ask(texts)
    answers = zip(texts, here, map(orjson.loads, lines), replies["results"], strict=True)
    return [text for text, label, a, b in answers if not label == a["label"] == b["label"]]


def _try_32_bits(scratch: Path) -> None:
    root = scratch / "armhf"
    python = arm_python(root, "bookworm", "armhf", "python3-numpy", "python3-psutil")
    libraries = root / "usr/lib/arm-linux-gnueabihf"
    for name in ("blas", "lapack"):  # the links that installing would make
        (libraries / f"lib{name}.so.3").symlink_to(f"{name}/lib{name}.so.3")
    wheels = fetch(["tflite-runtime==2.14.0", "orjson", "paho-mqtt>=2.2,<2.3"], "3.11", "armv7l")
    for archive in (*wheels.values(), own_packages()):
        zipfile.ZipFile(io.BytesIO(archive)).extractall(root / "usr/lib/python3/dist-packages")
    edgesent: list[object] = [python, "-I", "-m", "edgesent_cli"]
    print(run(*edgesent, "doctor"), end="")
    if differing := disagreements(edgesent, scratch):
        raise SystemExit(f"these texts get other labels: {differing}")
    print("200 texts get this machine's labels, by predict and through Mosquitto")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        _try_32_bits(Path(folder))
