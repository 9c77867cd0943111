"""Requests from arrival to acknowledgement, over connections that live and die together.

A QoS 1 request is acknowledged only when the broker has confirmed its reply. Whatever is left
unacknowledged, the broker delivers again in the next session.
"""

import time
from collections.abc import Mapping

from edgesent.agent.backlog import Backlog
from edgesent.agent.health import Health
from edgesent.agent.intake import Intake
from edgesent.agent.outlet import Outlet
from edgesent.agent.scorer import Scorer
from edgesent.agent.ticket import Ticket
from edgesent.errors import RequestError
from edgesent.mqtt.transport import exchange


class Session:
    def __init__(self, outlet: Outlet, intakes: Mapping[str, Intake], health: Health) -> None:
        self.outlet = outlet
        self._intakes = intakes
        self._health = health
        self._backlog = Backlog()
        self._connections = [outlet.connection, *(each.connection for each in intakes.values())]

    @property
    def is_subscribed(self) -> bool:
        return all(connection.is_subscribed for connection in self._connections)

    @property
    def is_idle(self) -> bool:
        return self.is_subscribed and not self._backlog and not self.outlet.connection.unconfirmed

    def take_turn(self, scorer: Scorer, patience: float) -> None:
        is_blocked = not self.outlet.connection.flush()
        for intake in self._intakes.values():
            intake.connection.is_paused = is_blocked or intake.is_full
        exchange(self._connections, 0 if self._backlog else patience)

        for ticket, is_delivered in self.outlet.take_settled():
            self._intakes[ticket.client_id].release(ticket, is_delivered)
        for intake in self._intakes.values():
            for ticket in intake.take(scorer):
                self._admit(ticket, intake)
        for ticket in self._backlog.take_turn():
            self._reply(ticket)
        self.outlet.connection.flush()

    def stop_taking(self) -> None:
        for intake in self._intakes.values():
            intake.stop_taking()

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _admit(self, ticket: Ticket, intake: Intake) -> None:
        request, can_wait = ticket.request, ticket.envelope.qos > 0
        if not can_wait and (intake.takes_no_more or self._backlog.is_full):
            request.error = request.error or RequestError(
                "overloaded", "the agent is busy; try again"
            )
        if request.error:
            self._reply(ticket)
        else:
            self._backlog.add(ticket)

    def _reply(self, ticket: Ticket) -> None:
        self.outlet.reply(ticket)
        seconds = time.monotonic() - ticket.arrived
        self._health.record(len(ticket.results), ticket.error_code, seconds)
