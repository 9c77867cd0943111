"""The arguments of `serve`, `ask`, `status` and `doctor`."""

from edgesent.config import AgentConfig, CallerConfig
from edgesent_cli.arguments.common import (
    AddCommand,
    add_fleet,
    add_json,
    add_language,
    add_settings,
    positive_int,
    positive_seconds,
)


def add_commands(command: AddCommand) -> None:
    serve = command("serve", "answer MQTT requests")
    add_settings(serve, AgentConfig)

    ask = command("ask", "send one request to an agent and print its reply")
    ask.add_argument("texts", nargs="+", metavar="TEXT")
    ask.add_argument(
        "--parts", action="store_true", help="also say where the praise and the complaints are"
    )
    add_language(ask)
    add_fleet(ask)
    add_settings(ask, CallerConfig)
    ask.add_argument(
        "--timeout",
        type=positive_seconds,
        default=10.0,
        metavar="SECONDS",
        help="default: %(default)s",
    )
    ask.add_argument(
        "--tries",
        type=positive_int,
        default=3,
        help="how often to send the request within the timeout (default: %(default)s)",
    )
    add_json(ask)

    status = command("status", "list the agents on a broker")
    add_fleet(status)
    add_settings(status, CallerConfig)
    add_json(status)

    doctor = command("doctor", "check the runtime, model, settings, clock and broker")
    add_fleet(doctor)
    add_settings(doctor, AgentConfig)
    doctor.add_argument("--offline", action="store_true", help="do not try the broker")
