import pytest

from edgesent.config import load_config
from edgesent_bench.processes import MOSQUITTO_HINT, free_port
from support.fleets import Hub, json_lines, write_model
from support.tools import require


class Operator:
    """The commands of someone who has a fleet folder."""

    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder

    def __call__(self, *arguments, status=0):
        done = self.cli(*arguments, "--fleet", self.folder)
        assert done.status == status, done.out + done.err
        return done

    def issue(self, name, *options, **settings):
        out = self.folder.parent / name
        self("fleet", "issue", name, "--out", out, "--force", *options)
        return load_config(settings, out / "edgesent.toml")

    def device(self, name, **settings):
        card = write_model(self.folder.parent, "card").path
        return self.issue(name, "--device", **{"model": str(card)} | settings)

    def push(self, *arguments, status=0):
        """Each device's outcome, and the names of its models."""
        return _outcomes(self("fleet", "push", *arguments, "--json", status=status))

    def rollback(self, *arguments):
        return _outcomes(self("fleet", "rollback", *arguments, "--json"))

    def health(self, name):
        return json_lines(self("status", "--json")).get(name)


def _outcomes(done):
    def names(ids):
        return [each.partition("-")[0] for each in ids.split(",")] if ids else []

    return {n: " ".join([r["state"], *names(r["model"])]) for n, r in json_lines(done).items()}


@pytest.fixture(autouse=True)
def _no_wait_for_slower_brokers(monkeypatch):
    monkeypatch.setattr("edgesent.mqtt.fleet._QUIET_SECONDS", 0.05)


@pytest.fixture
def model(tmp_path):
    return lambda *arguments, **changes: write_model(tmp_path, *arguments, **changes).path


@pytest.fixture
def cafe(cli, tmp_path):
    """A fleet whose hub is not running."""
    address = f"127.0.0.1:{free_port()}"
    assert cli("fleet", "init", tmp_path / "cafe", "--address", address).status == 0
    return Operator(cli, tmp_path / "cafe")


@pytest.fixture
def hub(cafe, keep, tmp_path):
    require("mosquitto", MOSQUITTO_HINT)
    cafe("fleet", "broker", "--out", tmp_path / "broker")
    return keep(Hub(tmp_path / "broker"))


@pytest.fixture
def open_fleet(cli, mosquitto, tmp_path):
    """A fleet on a broker with no access rules, where only signatures protect the devices."""
    assert cli("fleet", "init", tmp_path / "shop", "--broker", mosquitto.url).status == 0
    return Operator(cli, tmp_path / "shop")
