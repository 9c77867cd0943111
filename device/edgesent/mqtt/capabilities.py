"""What a broker offers to a connection."""

import math
from dataclasses import dataclass
from typing import Any

SESSION_EXPIRY_SECONDS = 7 * 24 * 3600
MAX_RECEIVE_MAXIMUM = 65_535


@dataclass(frozen=True)
class Capabilities:
    """An MQTT 5 broker states these in its CONNACK. The defaults are those of the specification."""

    max_qos: int = 1
    retain: bool = True
    wildcards: bool = True
    shared_subscriptions: bool = True
    max_packet_bytes: float = math.inf
    receive_maximum: int = MAX_RECEIVE_MAXIMUM
    session_expiry: int | None = None
    """In seconds. None if the broker does not say, as under MQTT 3.1.1."""

    @classmethod
    def of(cls, connack: Any, requested_expiry: int | None) -> "Capabilities":
        return cls(
            max_qos=min(getattr(connack, "MaximumQoS", 1), 1),
            retain=bool(getattr(connack, "RetainAvailable", True)),
            wildcards=bool(getattr(connack, "WildcardSubscriptionAvailable", True)),
            shared_subscriptions=bool(getattr(connack, "SharedSubscriptionAvailable", True)),
            max_packet_bytes=getattr(connack, "MaximumPacketSize", math.inf),
            receive_maximum=getattr(connack, "ReceiveMaximum", MAX_RECEIVE_MAXIMUM),
            session_expiry=getattr(connack, "SessionExpiryInterval", requested_expiry),
        )

    def limitations(self) -> list[str]:
        """What an agent cannot promise on this broker, with Mosquitto's name for the setting."""
        found = []
        if self.max_qos == 0:
            found.append("the broker has only QoS 0 (max_qos), so a request can be lost")
        if not self.retain:
            found.append(
                "the broker keeps no retained messages (retain_available), "
                "so `edgesent status` cannot list this agent"
            )
        if self.session_expiry is not None and self.session_expiry < SESSION_EXPIRY_SECONDS:
            found.append(
                f"the broker keeps requests for an absent agent for {self.session_expiry:,} s "
                "(its session expiry), and not for a week"
            )
        return found
