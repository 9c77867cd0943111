"""The code that a card carries, run with only this machine's builds of its libraries."""

import io
import json
import site
import subprocess
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from edgesent_flash.packages import COMMANDS, own_packages
from edgesent_flash.wheels import LIBRARIES
from edgesent_workflows import build
from support.corpora import make_complaints, write_json_lines
from support.tools import output_of

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def carried():
    return zipfile.ZipFile(io.BytesIO(own_packages()))


@pytest.fixture(scope="module")
def python(carried, tmp_path_factory):
    venv.create(folder := tmp_path_factory.mktemp("pi"), symlinks=True)
    carried.extractall(libraries := next(folder.glob("lib/*/site-packages")))
    for name in LIBRARIES:
        for path in Path(site.getsitepackages()[0]).glob(f"{name}*"):
            (libraries / path.name).symlink_to(path)
    return folder / "bin/python"


def test_the_card_has_no_code_that_trains_converts_or_flashes(carried):
    names = set(carried.namelist())
    assert not [name for name in names if name.startswith("edgesent_convert")]
    assert not names & {
        "edgesent_train/network.py",
        "edgesent_train/run.py",
        "edgesent_flash/card.py",
    }
    commands = {Path(name).stem for name in names if name.startswith("edgesent_cli/commands/")}
    assert commands == {"__init__", *COMMANDS}


def test_every_module_on_the_card_can_be_imported(carried, python):
    files = [name for name in carried.namelist() if name.endswith(".py") and "__" not in name]
    modules = ", ".join(name.removesuffix(".py").replace("/", ".") for name in files)
    assert output_of(python, "-Ic", f"import {modules}; print('done')") == "done\n"


def test_the_cards_commands_work(python, reviews, tmp_path):
    def edgesent(*arguments):
        return output_of(python, "-Im", "edgesent_cli", *arguments, cwd=tmp_path)

    assert edgesent("predict", "We loved it").startswith("positive")
    assert "FAIL" not in edgesent("doctor")
    assert "zh-" in edgesent("inspect", "zh")
    assert json.loads(edgesent("evaluate", reviews, "--json"))["rows"] == 100
    edgesent("bench", "en", "--data", reviews, "--out", "pi.json", "--rounds", 1)
    edgesent("report", "pi.json", "--out", "pi.html")
    assert "<h1" in (tmp_path / "pi.html").read_text("utf-8")


def test_the_card_times_the_twins_of_a_build(python, tmp_path):
    data = write_json_lines(tmp_path / "a.jsonl", make_complaints(100))
    page = build(data, tmp_path / "mine", compare=True).page_path
    page.unlink()
    said = output_of(python, "-Im", "edgesent_cli", "compare", "mine", "--rounds", 2, cwd=tmp_path)
    assert said.startswith("Use the trapezoid")
    assert "µs for a text" in page.read_text("utf-8")


@pytest.mark.parametrize("command", ["build a.csv --out mine", "flash --out update", "demo"])
def test_a_command_that_the_card_lacks_says_so(python, tmp_path, command):
    edgesent = [python, "-Im", "edgesent_cli", *command.split()]
    done = subprocess.run(edgesent, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "a flashed Pi does not have" in done.stderr


@pytest.mark.parametrize("machine", ["aarch64", "armv7l"])
def test_the_pinned_libraries_are_those_that_the_package_needs(machine):
    lines = (ROOT / "flash/requirements-32-bit.txt").read_text().splitlines()
    from_debian = ["numpy==1.24.2", "psutil==5.9.4", "pynacl==1.5.0"]
    pins = LIBRARIES.values() if machine == "aarch64" else lines + from_debian
    versions = dict(pin.split("==") for pin in pins if "==" in pin)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    system = {"platform_machine": machine, "python_version": "3.11"}
    requirements = map(Requirement, project["dependencies"])
    needed = [r for r in requirements if not r.marker or r.marker.evaluate(system)]
    needed += map(Requirement, project["optional-dependencies"]["console"])
    assert versions.keys() >= {requirement.name for requirement in needed}
    assert all(versions[r.name] in r.specifier for r in needed)
