from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from edgesent import Classifier
from edgesent_bench.processes import MOSQUITTO_HINT, AgentProcess, Mosquitto
from edgesent_cli.main import main
from support.corpora import SENTIMENT_WORDS, write_reviews
from support.mqtt import Caller
from support.tools import require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def classifier():
    return Classifier.load()


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def reviews(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    for seed, (split, rows) in enumerate({"train": 500, "dev": 100, "test": 100}.items()):
        write_reviews(folder / f"{split}.jsonl", SENTIMENT_WORDS, rows, seed)
    return folder


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, reviews) -> Path:
    folder = tmp_path_factory.mktemp("runs") / "small"
    arguments = ["train", reviews, "--out", folder, "-N", 16, "-K", 4, "--epochs", 3]
    assert main([str(argument) for argument in arguments]) == 0
    return folder


@pytest.fixture(scope="session")
def model_files(run_folder) -> dict[str, Path]:
    files = {kind: run_folder.with_name(f"{kind}.tflite") for kind in ("int8", "float32")}
    for kind, path in files.items():
        assert main(["convert", str(run_folder), "--out", str(path), "--quantize", kind]) == 0
    return files


@pytest.fixture
def keep():
    """Enters a context until the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start_broker(keep, tmp_path):
    require("mosquitto", MOSQUITTO_HINT)
    return lambda *settings: keep(Mosquitto(tmp_path, *settings))


@pytest.fixture
def mosquitto(start_broker):
    return start_broker()


@pytest.fixture
def start_agent(keep, tmp_path):
    def start(url, *options, online=True, folder=tmp_path, **more):
        agent = keep(AgentProcess(folder, url, *options, **more))
        if online:
            agent.wait_online()
        return agent

    return start


@pytest.fixture
def agent(mosquitto, start_agent):
    return start_agent(mosquitto.url)


@pytest.fixture
def caller(mosquitto, keep):
    return keep(Caller(mosquitto.port))
