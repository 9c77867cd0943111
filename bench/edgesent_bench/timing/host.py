"""The machine that a benchmark ran on."""

import platform
import re
from importlib import metadata
from pathlib import Path

import psutil

from edgesent import __version__, machine
from edgesent_bench.results.benchmark import Condition, Machine

_PACKAGES = {"ai-edge-litert", "tflite-runtime", "onnxruntime", "tensorflow", "numpy", "paho-mqtt"}


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(
        r"^model name\s*: (.+)", cpuinfo.read_text() if cpuinfo.exists() else "", re.M
    )
    return machine.pi_model() or (named[1] if named else platform.processor() or platform.machine())


def describe_machine(
    before: Condition | None = None, under_load: Condition | None = None
) -> Machine:
    installed = {d.name.replace("_", "-"): d.version for d in metadata.distributions()}
    return Machine(
        processor=processor(),
        pi_model=machine.pi_model(),
        architecture=platform.machine(),
        system=platform.system(),
        cores=psutil.cpu_count(),
        memory_mib=psutil.virtual_memory().total >> 20,
        versions={
            "python": platform.python_version(),
            "edgesent": __version__,
            **{name: installed[name] for name in sorted(_PACKAGES & installed.keys())},
        },
        before=before,
        under_load=under_load,
    )


def condition() -> Condition:
    return Condition(machine.temperature(), machine.throttling())
