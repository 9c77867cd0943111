"""No command destroys its input, or leaves half an output behind."""

import logging
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from edgesent_cli.console import mute_native_stderr, show_log
from support.tools import EDGESENT, wait_until

CONTENTS = "text,label\ngreat,1\n"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    (path := tmp_path / "folder" / "train.csv").write_text(CONTENTS)
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    (tmp_path / "alias").symlink_to("folder")
    return path


@pytest.mark.parametrize(
    "out",
    [
        "folder/../folder/train.csv",
        "missing/../hard.csv",
        "soft.csv",
        "hard.csv",
        "alias/train.csv",
    ],
)
def test_out_cannot_be_the_input_by_another_name(cli, data, out):
    done = cli("predict", "--file", data, "--out", out, "--force")
    assert (done.status, data.read_text()) == (1, CONTENTS)
    assert "is the input" in done.err


@pytest.mark.parametrize(
    "command",
    [
        "teach soft.csv --teacher any",
        "vectors soft.csv --teacher any",
        "report soft.csv",
        "convert folder",
        "bench --data folder",
        "bench soft.csv",
        "predict --file other.csv --model soft.csv",
        "ensemble evaluate soft.csv --model any",
    ],
)
def test_no_command_replaces_an_input(cli, data, command):
    assert "never replaced" in cli(*command.split(), "--out", data, "--force").err


@pytest.mark.parametrize("inputs", ["soft.csv --from own/run", "own/run/train.csv", "own"])
def test_build_does_not_replace_the_run_or_the_data_that_it_starts_from(cli, data, inputs):
    (run := Path("own/run")).mkdir(parents=True)
    for name in ("tokenizer.json", "train.csv"):
        (run / name).write_text(CONTENTS)
    assert "never replaced" in cli("build", *inputs.split(), "--out", "own", "--force").err
    assert [path.read_text() for path in run.iterdir()] == [CONTENTS] * 2


WRITER = """
import os, signal, sys, time
from pathlib import Path
from edgesent.files import atomic_dir, atomic_file
from edgesent_cli.commands import report
from edgesent_cli.main import main

def run(arguments):
    with atomic_dir(Path("folder")), atomic_file(arguments.out):
        try:
            os.kill(os.getpid(), int(sys.argv[1]))
            time.sleep(0.5)
        finally:
            os.kill(os.getpid(), int(sys.argv[1]))
            print("cleaned up")

report.run = run
signal.signal(int(sys.argv[1]), getattr(signal, sys.argv[2]))
sys.exit(main(["report", "any", "--out", "page"]))
"""


def signal_a_writer(folder, number, handler):
    command = [sys.executable, "-c", WRITER, str(number.value), handler]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT, signal.SIGINT])
def test_a_signal_even_sent_twice_leaves_nothing(tmp_path, number):
    done = signal_a_writer(tmp_path, number, "SIG_DFL")
    assert (done.returncode, done.stdout, done.stderr) == (128 + number, "cleaned up\n", "")
    assert not list(tmp_path.iterdir())


def test_nohup_still_works(tmp_path):
    assert signal_a_writer(tmp_path, signal.SIGHUP, "SIG_IGN").returncode == 0
    assert (tmp_path / "page").exists()


def test_scoring_that_is_killed_leaves_no_texts(tmp_path):
    (source := tmp_path / "in.txt").write_text("the food was good\n" * 2_000_000)

    def is_writing(process):
        links = (
            f"/proc/{process.pid}/fd/{n}" for n in range(psutil.Process(process.pid).num_fds())
        )
        return any(os.path.realpath(link).startswith(f"{tmp_path}/#") for link in links)

    with subprocess.Popen(
        [*EDGESENT, "predict", "--file", source, "--out", tmp_path / "o.csv"]
    ) as p:
        try:
            wait_until(lambda: is_writing(p))
        finally:
            p.kill()
    assert list(tmp_path.iterdir()) == [source]


def test_only_native_code_is_muted(capfd):
    show_log(logging.INFO)
    with mute_native_stderr(), mute_native_stderr():
        os.write(2, b"native\n")
        print("progress", file=sys.stderr)
        logging.getLogger("edgesent").info("log")
    os.write(2, b"after\n")
    assert capfd.readouterr().err == "progress\nlog\nafter\n"
