import json
import signal
from datetime import datetime
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme

from edgesent import Client, ConfigError
from edgesent_bench.processes import MOSQUITTO_HINT, free_port
from support.mqtt import Caller
from support.tools import output_of, require

DEPLOY = resources.files("edgesent") / "deploy"
SECRET = "hunter2 é"


@pytest.fixture
def pki(tmp_path):
    authority = trustme.CA()
    files = SimpleNamespace(
        **{n: tmp_path / f"{n}.pem" for n in ("ca", "other", "server", "client")}
    )
    authority.cert_pem.write_to_path(files.ca)
    trustme.CA().cert_pem.write_to_path(files.other)
    for name, file in (("localhost", files.server), ("kiosk", files.client)):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(file)
    files.authority = authority
    files.settings = f"certfile {files.server}\nkeyfile {files.server}\nallow_anonymous true\n"
    return files


@pytest.fixture
def passwords(tmp_path):
    file = tmp_path / "passwords"
    file.write_text("".join(f"{user}:{SECRET}\n" for user in ("kiosk", "app")), "utf-8")
    file.chmod(0o600)
    output_of(require("mosquitto_passwd", MOSQUITTO_HINT), "-U", file)
    (tmp_path / "password").write_text(f"{SECRET}\r\n", "utf-8")
    return file


def login(user, passwords):
    return {"username": user, "password_file": passwords.with_name("password")}


def flags(settings):
    return [part for k, v in settings.items() for part in (f"--{k.replace('_', '-')}", v)]


def label_from(url, name="kiosk", **settings):
    with Client(url, name, **settings) as client:
        return client.ask(["great " * 5_000] * 10)["results"][9]["label"]


def test_the_shipped_secure_configuration_serves_every_feature(
    start_broker, start_agent, pki, passwords
):
    settings = (DEPLOY / "mosquitto-secure.conf").read_text().replace("listener 8883", "")
    for name, file in {
        "certs/server.crt": pki.server,
        "certs/server.key": pki.server,
        "passwords": passwords,
        "mosquitto.acl": DEPLOY / "mosquitto.acl",
    }.items():
        settings = settings.replace(f"/etc/mosquitto/{name}", str(file))
    url = f"mqtts://localhost:{start_broker(settings).port}"
    features = "--pool", "shop", "--listen", "feedback/#", "--home-assistant"
    agent = start_agent(url, "--ca-file", pki.ca, *flags(login("kiosk", passwords)), *features)
    for name in ("kiosk", "shop"):
        assert label_from(url, name, ca_file=pki.ca, **login("app", passwords)) == "positive"
    assert agent.stop() == 0
    assert "refuses" not in agent.output()


@pytest.mark.parametrize(
    ("host", "authority", "cause"),
    [
        ("localhost", None, "is not trusted"),
        ("localhost", "other", "is not trusted"),
        ("127.0.0.1", "ca", "IP address mismatch"),
    ],
)
def test_a_bad_certificate_is_named(cli, start_broker, pki, host, authority, cause):
    trust = ["--ca-file", getattr(pki, authority)] if authority else []
    url = f"mqtts://{host}:{start_broker(pki.settings).port}"
    assert cause in cli("status", "--broker", url, *trust).err


@pytest.mark.parametrize(
    ("first_year", "host", "authority", "cause"),
    [
        (2200, "localhost", "ca", None),
        (2001, "localhost", "ca", "has expired"),
        (2200, "localhost", "other", "is not trusted"),
        (2200, "127.0.0.1", "ca", "IP address mismatch"),
    ],
)
def test_a_slow_clock_ignores_only_a_start_date(
    cli, start_broker, pki, first_year, host, authority, cause
):
    start, end = (datetime(year, 1, 1) for year in (first_year, first_year + 1))
    dated = pki.authority.issue_cert("localhost", not_before=start, not_after=end)
    dated.private_key_and_cert_chain_pem.write_to_path(pki.server)
    url = f"mqtts://{host}:{start_broker(pki.settings).port}"
    command = "status", "--broker", url, "--ca-file", getattr(pki, authority)
    assert cli(*command).status == 1
    done = cli(*command, "--slow-clock")
    assert cause in done.err if cause else done.status == 0


def test_a_client_certificate_lets_the_agent_in(cli, start_broker, start_agent, pki):
    broker = start_broker(f"{pki.settings}cafile {pki.ca}\nrequire_certificate true")
    url, settings = f"mqtts://localhost:{broker.port}", {"ca_file": pki.ca, "cert_file": pki.client}
    start_agent(url, *flags(settings))
    assert label_from(url, **settings) == "positive"
    assert "client certificate" in cli("status", "--broker", url, "--ca-file", pki.ca).err
    assert "may want mqtts://" in cli("status", "--broker", broker.url).err


@pytest.mark.parametrize("scheme", ["ws", "wss"])
def test_websockets_carry_requests(start_broker, start_agent, pki, scheme):
    port = free_port()
    listener = f"listener {port} 127.0.0.1\nsocket_domain ipv4\nprotocol websockets\n"
    start_broker(listener + (pki.settings if scheme == "wss" else "allow_anonymous true"))
    url, settings = f"{scheme}://localhost:{port}", {"ca_file": pki.ca} if scheme == "wss" else {}
    start_agent(url, *flags(settings))
    assert label_from(url, **settings) == "positive"


@pytest.mark.parametrize("source", ["file", "environment", "systemd"])
def test_a_password_works_and_is_shown_nowhere(cli, start_broker, start_agent, passwords, source):
    broker = start_broker(f"password_file {passwords}")
    options, variables = {
        "file": (["--password-file", passwords.with_name("password")], {}),
        "environment": ([], {"EDGESENT_PASSWORD": SECRET}),
        "systemd": ([], {"CREDENTIALS_DIRECTORY": str(passwords.parent)}),
    }[source]
    agent = start_agent(broker.url, "--username", "kiosk", *options, variables=variables)
    status = cli("status", "--broker", broker.url, *flags(login("app", passwords)), "--json")
    assert json.loads(status.out)["status"] == "online"
    assert "hunter2" not in status.out + agent.output() + str(agent.process.args)


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_wrong_password_is_named_once(start_broker, start_agent, passwords, protocol):
    broker = start_broker(f"password_file {passwords}")
    options, variables = (
        ["--username", "kiosk", "--protocol", protocol],
        {"EDGESENT_PASSWORD": "xyzzy"},
    )
    agent = start_agent(broker.url, *options, variables=variables, online=False)
    broker.wait_for_output("not authorised", times=3)
    assert agent.output().count("check the user name and password") == 1
    assert "xyzzy" not in agent.output()


def test_a_password_cannot_be_given_as_an_argument(cli):
    with pytest.raises(SystemExit):
        cli("serve", "--broker", "mqtt://127.0.0.1:1", "--password", "secret")


def test_a_refused_subscription_is_named(start_broker, start_agent, tmp_path):
    prefix = Path(require("mosquitto", MOSQUITTO_HINT)).resolve().parents[1]
    plugin = next(
        file
        for depth in ("", "*/")
        for file in prefix.glob(f"lib/{depth}mosquitto_dynamic_security.so")
    )
    (rules := tmp_path / "rules.json").write_text('{"defaultACLAccess": {"subscribe": false}}')
    broker = start_broker(f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {rules}")
    agent = start_agent(broker.url, online=False)
    agent.wait_for_output("refused the subscription to edgesent/kiosk/health (not authorized)")
    assert " answers on " not in agent.output()


def test_a_request_waits_while_the_rules_forbid_its_reply(
    start_broker, start_agent, keep, tmp_path
):
    (rules := tmp_path / "acl").write_text("topic read #\ntopic write edgesent/kiosk/request\n")
    broker = start_broker(f"allow_anonymous true\nacl_file {rules}")
    agent, caller = start_agent(broker.url), keep(Caller(broker.port))
    caller.send({"id": 1, "text": "great"})
    agent.wait_for_output("refuses messages on edgesent/kiosk/reply: not authorized")
    with pytest.raises(ConfigError, match="refused edgesent/other/request"):
        label_from(broker.url, "other")

    rules.write_text("topic read #\ntopic write edgesent/kiosk/+\n")
    broker.process.send_signal(signal.SIGHUP)
    agent.stop()
    agent.start()
    assert caller.reply()["label"] == "positive"
    elsewhere = caller.ask({"text": "great", "reply_to": "edgesent/kiosk/reply/forbidden"})
    assert elsewhere["error"]["code"] == "bad_reply_topic"


def test_a_refused_reply_does_not_hold_back_the_acknowledgements_of_others(
    start_broker, start_agent, keep, tmp_path
):
    writable = "topic write edgesent/kiosk/request\ntopic write edgesent/kiosk/reply/+\n"
    (rules := tmp_path / "acl").write_text(f"topic read #\n{writable}")
    broker = start_broker(f"allow_anonymous true\nacl_file {rules}")
    agent, caller = start_agent(broker.url), keep(Caller(broker.port))
    request = {"text": "great", "reply_to": "edgesent/kiosk/reply/me"}
    caller.send("The rules forbid the default reply topic")
    for number in range(30):
        assert caller.ask(request | {"id": number})["id"] == number
    assert agent.stop() == 0
    agent.start()
    assert caller.ask(request | {"id": "next"})["id"] == "next"


def test_two_agents_with_one_name_both_say_so(mosquitto, agent, start_agent, tmp_path):
    (tmp_path / "second").mkdir()
    second = start_agent(mosquitto.url, folder=tmp_path / "second")
    for either in (agent, second):
        either.wait_for_output("another agent")
        assert "--name" in either.output() or "same name" in either.output()


def test_a_restarted_agent_is_not_taken_for_a_second_agent(mosquitto, agent):
    mosquitto.stop()  # it saves the first run's health
    mosquitto.start()
    agent.wait_online(2)
    for times in (3, 4):
        agent.stop()
        agent.start()
        agent.wait_online(times)
    mosquitto.kill()
    mosquitto.start()
    agent.wait_online(5)
    assert agent.stop() == 0
    assert "another agent" not in agent.output()
