"""`flash --out DIR --force` loses nothing, and leaves nothing behind."""

import errno
import itertools
import os
import signal

import pytest

from edgesent import modelfile
from support.cards import BROKER, contents_of

pytestmark = pytest.mark.usefixtures("small_payload")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new" / "out"


@pytest.fixture
def flash(cli, tmp_path, out):
    def run(model, password):
        (word := tmp_path / "word").write_text(password)
        model = modelfile.read(model).path  # as a file of the user's own
        login = "--username", "pi", "--password-file", word
        return cli("flash", "--out", out, "--force", "--model", model, *BROKER, *login)

    return run


@pytest.mark.parametrize("has_payload", [False, True])
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "The disk is full")])
def test_a_failure_at_any_file_changes_nothing(flash, tmp_path, monkeypatch, error, has_payload):
    def state():
        return sorted(tmp_path.rglob("*")), contents_of(tmp_path / "new")

    def fsync(_):
        if next(files) == failing:
            raise error

    (tmp_path / "word").touch()
    if has_payload:
        assert flash("en", "old").status == 0
    before = state()
    monkeypatch.setattr(os, "fsync", fsync)
    for failing in range(3):  # noqa: B007
        files = itertools.count()
        assert flash("zh", "new").status != 0
        assert state() == before


@pytest.mark.parametrize("last", ["password", "model.tflite", "manifest.json"])
def test_a_signal_cannot_leave_half_of_each_payload(flash, out, monkeypatch, last):
    assert flash("zh", "new").status == 0
    expected, replace = contents_of(out), os.replace
    assert flash("en", "old").status == 0

    def interrupted(source, target):
        replace(source, target)
        if target.name == last and ".edgesent.part" not in target.parts:
            signal.raise_signal(signal.SIGHUP)

    monkeypatch.setattr(os, "replace", interrupted)
    assert flash("zh", "new").status == 128 + signal.SIGHUP
    assert contents_of(out) == expected


def test_what_a_killed_flash_left_is_wiped_by_the_next(flash, out, tmp_path):
    (left := out / ".edgesent.part/secrets").mkdir(parents=True)
    (left / "password").write_text("hunter2")
    os.link(left / "password", tmp_path / "same bytes")
    assert flash("en", "new").status == 0
    assert (left.parent.exists(), (tmp_path / "same bytes").read_bytes()) == (False, bytes(7))


def test_only_the_files_of_the_earlier_payload_are_removed(cli, flash, out):
    assert flash("en", "old").status == 0
    mine = {".git/HEAD": b"ref", "notes.txt": b"mine", "wheels/mine.whl": b"zip"}
    for name, contents in mine.items():
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(contents)
    assert "--force" in cli("flash", "--out", out).err
    assert cli("flash", "--out", out, "--force").status == 0
    assert contents_of(out).items() >= mine.items()
    assert not {"edgesent.toml", "model.tflite", "secrets"} & {p.name for p in out.iterdir()}

    # Even with the right contents: as part of this payload, the next one would replace it.
    (model := out / "model.tflite").write_bytes(modelfile.read("en").contents)
    assert "is not from `edgesent flash`" in flash(model, "new").err


def test_an_input_in_the_folder_is_never_replaced(cli, flash, out):
    assert flash("en", "old").status == 0
    again = "flash", "--out", out, "--force", "--config", out / "edgesent.toml"
    assert "up to date" in cli(*again).out
    with (out / "edgesent.toml").open("a") as settings:
        settings.write("# my notes\n")
    before = contents_of(out)
    assert "never replaced" in cli(*again).err
    assert contents_of(out) == before


def test_a_link_to_the_users_password_file_does_not_get_it_wiped(flash, out, tmp_path):
    assert flash("en", "old").status == 0
    (mine := tmp_path / "mine").write_text("hunter2")
    (out / "secrets/password").unlink()
    (out / "secrets/password").symlink_to(mine)
    assert flash("en", "new").status == 0
    assert (mine.read_text(), (out / "secrets/password").read_text()) == ("hunter2", "new")
